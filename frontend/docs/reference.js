// The API's reference, drawn from the OpenAPI document that the server makes of its own routes.

import { badge, fill, fold, h, table } from "../dom.js";
import { prose } from "../prose.js";

/** @type {Record<string, string>} */
const TONES = { get: "info", post: "good", patch: "warn", put: "warn", delete: "bad" };
const { info, paths, components } = await (await fetch("/openapi.json")).json();

/** @type {(schema?: Untyped) => string} */
function typeOf(schema = {}) {
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return [...schema.enum].map((each) => JSON.stringify(each)).join(" | ");
  return schema.type === "array" ? `list of ${typeOf(schema.items)}` : (schema.type ?? "any");
}

/** @param {Untyped} schema */
const named = (schema) => [
  ...JSON.stringify(schema).matchAll(/"#\/components\/schemas\/([^"]+)"/g),
];

/** @type {(name: string, schema: Untyped, isRequired: boolean) => Child[]} */
function row(name, schema, isRequired) {
  const usual = schema.default != null ? ` Default: \`${JSON.stringify(schema.default)}\`.` : "";
  return [
    [h("code", name), isRequired && " *"],
    typeOf(schema),
    prose((schema.description ?? "") + usual),
  ];
}

/** An object's fields, with a fold for each type that they name. @type {(given: Untyped) => Child} */
function fields(given) {
  const schema = given.$ref ? components.schemas[typeOf(given)] : given;
  const rows = Object.entries(schema.properties ?? {}).map(([name, each]) =>
    row(name, each, schema.required?.includes(name)),
  );
  const inner = [...new Set(named(schema).map(([, name]) => name))];
  return [
    rows.length > 0 && table(["Field", "Type", ""], rows),
    inner.map((name) => fold(name, name, () => fields(components.schemas[name]))),
  ];
}

/** @type {(title: string, content?: Record<string, Untyped>) => Child} */
const contents = (title, content = {}) =>
  Object.entries(content).map(([type, { schema }]) => [
    h("h3", `${title}: ${type}`),
    schema && fields(schema),
  ]);

/** @param {Untyped} operation */
function operation({ path, method, summary, description, parameters, requestBody, responses }) {
  const title = [badge(method.toUpperCase(), TONES[method]), h("code", path), h("small", summary)];
  return h(
    ".card",
    fold(method + path, title, () => [
      description && h("p", prose(description)),
      parameters &&
        table(
          ["Parameter", "Type", "", "In"],
          [...parameters].map((each) => [...row(each.name, each.schema, each.required), each.in]),
        ),
      contents("Request", requestBody?.content),
      Object.entries(responses).map(([status, { content }]) =>
        contents(`Reply ${status}`, content),
      ),
    ]),
  );
}

const operations = Object.entries(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, about]) => ({ path, method, ...about })),
);
const groups = [...new Set(operations.map((each) => each.tags?.[0]))];
fill(
  document.body,
  h(
    "main.reference",
    h("h1", `${info.title} API ${info.version}`),
    h(
      "p",
      "From ",
      h("a", { href: "/openapi.json" }, "openapi.json"),
      ". A star marks what is required.",
    ),
    groups.map((group) => [
      h("h2", group),
      operations.filter((each) => each.tags?.[0] === group).map(operation),
    ]),
  ),
);
