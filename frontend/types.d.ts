// Types for `tsc --checkJs`; no browser loads this. Those of the API are made from its OpenAPI
// document, so a renamed field or route fails the check.

import type { components, paths } from "../build/openapi.js";

type Blanked<Path> = Path extends `${infer Head}{${string}}${infer Rest}`
  ? `${Head}${string}${Blanked<Rest>}`
  : Path;
type Same<A, B> = [A, B] extends [B, A] ? true : false;
type Operation<Path extends string, Method extends Verb> = {
  [Route in keyof paths]: Same<Blanked<Route>, `/api${Path}`> extends true
    ? paths[Route][Method]
    : never;
}[keyof paths];
type Json<Holder> = Holder extends { content: { "application/json": infer Value } } ? Value : never;

declare global {
  type Api<Name extends keyof components["schemas"]> = components["schemas"][Name];
  type Verb = "get" | "post" | "put" | "patch" | "delete";
  type Reply<Path extends string, Method extends Verb> = Json<
    Operation<Path, Method>["responses" & keyof Operation<Path, Method>][200 &
      keyof Operation<Path, Method>["responses" & keyof Operation<Path, Method>]]
  >;
  type Sent<Path extends string, Method extends Verb> = Json<
    Operation<Path, Method>["requestBody" & keyof Operation<Path, Method>]
  >;

  type Analysis = Api<"AnalysisState">;
  type Codebase = Api<"Codebase">;

  /** Without a pid, it is every life of the app. */
  type Process = { name: string; pid?: number | null };
  /** A slice, or a stretch of one thread, of one process or of the whole trace. */
  type Selected = Partial<Analysis["selection"]> & {
    thread?: string | null;
    process?: Process | null;
  };
  /** What the next question is about. */
  type Focus = {
    part: string | null;
    process: Process | null;
    selection: Selected | null;
    /** The tag or commit that the traced app was built from. */
    revision: string | null;
  };

  type Child = Node | string | number | false | null | undefined | Child[];
  type Attributes = {
    [Name in keyof HTMLElementEventMap as `on${Name}`]?: (
      event: HTMLElementEventMap[Name],
    ) => unknown;
  } & Record<string, unknown>;
  type ElementOf<Selector> = Selector extends `${infer Tag}.${string}`
    ? ElementOf<Tag>
    : Selector extends keyof HTMLElementTagNameMap
      ? HTMLElementTagNameMap[Selector]
      : HTMLElement;

  /** The insides of the Perfetto UI, and OpenAPI's schemas, have no types that we could import. */
  // biome-ignore lint/suspicious/noExplicitAny: see above
  type Untyped = any;
}
