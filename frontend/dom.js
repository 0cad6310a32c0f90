// Builds the page. A string always becomes a text node: nothing in the panel parses markup.

/** h("button.primary", {onclick}, "Text", child, [more]). Null and false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, children);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reporting(value));
    else if (name === "style") Object.assign(element.style, value);
    else if (name === "value") element.value = value;
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return element;
}

/** Replaces the children. An element with a `data-key` keeps the focus, and a fold stays open. */
export function fill(element, ...children) {
  const keyed = () => [...element.querySelectorAll("[data-key]")];
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  const opened = new Set(keyed().flatMap((each) => (each.open ? [each.dataset.key] : [])));
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  for (const each of focused || opened.size ? keyed() : []) {
    if (opened.has(each.dataset.key)) each.open = true;
    if (each.dataset.key === focused) each.focus({ preventScroll: true });
  }
  return element;
}

/** Whatever a handler throws is shown to the user, so handlers need no catch of their own. */
export function reporting(handler) {
  return async (...values) => {
    try {
      await handler(...values);
    } catch (error) {
      if (error.name !== "AbortError") toast(error.message);
    }
  };
}

export function toast(message) {
  document.querySelector(".toast")?.remove();
  const close = iconButton("close", "Dismiss", () => shown.remove());
  const shown = h(".toast", { role: "alert" }, h("p", prose(message)), close);
  (document.querySelector("dialog[open]") ?? document.body).append(shown);
  setTimeout(() => shown.remove(), 15000);
}

/** A button that is marked busy, and deaf, until `action` has finished. */
export function button(label, action, style = "") {
  const onclick = async () => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    await Promise.resolve()
      .then(action)
      .finally(() => (element.ariaBusy = "false"));
  };
  const element = h(`button.${style}`, { type: "button", onclick }, label);
  return element;
}

// Name: its outline on a 16 by 16 grid.
const ICONS = {
  close: "M4 4l8 8M12 4l-8 8",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 2v12M8 5h5M8 8h6M8 11h5",
  pin: "M8 1.5v3M8 11.5v3M1.5 8h3M11.5 8h3M8 4a4 4 0 1 0 0 8a4 4 0 0 0 0-8z",
  upload: "M8 10.5v-8M5 5.5l3-3 3 3M2.5 10.5v3h11v-3",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
};

export function icon(name) {
  const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [picture, path] = [svg("svg"), svg("path")];
  picture.setAttribute("viewBox", "0 0 16 16");
  picture.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  picture.append(path);
  return picture;
}

export function iconButton(name, title, onclick) {
  return h(
    "button.quiet.icon",
    { type: "button", title, "aria-label": title, onclick },
    icon(name),
  );
}

/** Our sentences quote names in backticks. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((piece, n) => (n % 2 ? h("code", piece) : piece));

/** `tone` is good, warn, bad or info. */
export const badge = (text, tone = "") => h(`span.badge.${tone}`, text);

export const field = (label, input, hint) =>
  h("label.field", h("span", label), input, hint && h("small", hint));

export const empty = (title, ...advice) => h(".empty", h("h2", title), advice);

/** A fold whose content, which may be awaited, is built each time that it opens. */
export function fold(key, title, build) {
  const content = h(".folded");
  const ontoggle = async ({ target }) => target.open && fill(content, await build());
  const summary = h("summary", { "data-key": `${key} title` }, title);
  return h("details", { "data-key": key, ontoggle }, summary, content);
}

export function table(header, rows) {
  const cell = (value) =>
    h(typeof value === "number" ? "td.number" : "td", { title: value?.charAt && value }, value);
  const head = h(
    "thead",
    h(
      "tr",
      header.map((name) => h("th", name)),
    ),
  );
  const body = h(
    "tbody",
    rows.map((row) => h("tr", row.map(cell))),
  );
  return h(".scrolls", { tabindex: 0 }, h("table", head, body));
}

export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    known.map(([name, value]) => [h("dt", name), h("dd", [value])]),
  );
}

/** Shows a modal dialog. `build` is given a function that closes it, with the promise's value. */
export function dialog(title, build) {
  return new Promise((resolve) => {
    const close = (value) => (resolve(value), element.remove());
    const element = h("dialog", { "aria-label": title, onclose: () => close() });
    document.body.append(fill(element, h("h2", title), build(close)));
    element.showModal();
  });
}

export const confirmed = (title, text, verb) =>
  dialog(title, (close) => [
    h("p", text),
    h(
      ".actions",
      button("Cancel", () => close(false)),
      button(verb, () => close(true), "primary"),
    ),
  ]);

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function ms(value) {
  const digits = value >= 100 ? 0 : value >= 1 ? 1 : 2;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `${value.toLocaleString("en", options)} ms`;
}

export const size = (bytes) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;

export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
