// Builds the page. A string always becomes a text node: nothing in the panel parses markup.

/**
 * h("button.primary", {onclick}, "Text", child, [more]). Null and false are left out.
 * @template {string} Selector
 * @param {Selector} selector
 * @param {Attributes | Child} [first]
 * @param {Child[]} children
 */
export function h(selector, first, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const hasAttributes = first?.constructor === Object;
  fill(element, !hasAttributes && /** @type {Child} */ (first), children);
  for (const [name, value] of Object.entries(hasAttributes ? first : {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name === "value") Object.assign(element, { value });
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return /** @type {ElementOf<Selector>} */ (element);
}

/** @type {(child: Child) => (Node | string)[]} */
const nodesOf = (child) => {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return typeof child === "number" ? [`${child}`] : child ? [child] : [];
};

/**
 * Replaces the children. An element with a `data-key` keeps the focus, and a fold stays open.
 * @template {HTMLElement} Parent
 * @param {Parent} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const active = document.activeElement;
  const focused = element.contains(active) && active?.getAttribute("data-key");
  const opened = all(element, "[data-key][open]").map((each) => each.dataset.key);
  element.replaceChildren(...nodesOf(children));
  for (const each of focused || opened.length ? all(element, "[data-key]") : []) {
    if (opened.includes(each.dataset.key)) each.setAttribute("open", "");
    if (each.dataset.key === focused) each.focus({ preventScroll: true });
  }
  return element;
}

/** @type {(parent: ParentNode, selector: string) => HTMLElement[]} */
export const all = (parent, selector) =>
  /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/**
 * Marks `element` busy until `action` has finished, and does nothing while it is.
 * @param {HTMLElement} element
 * @param {() => unknown} action
 */
export async function once(element, action) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = "false";
  }
}

/**
 * A double-click counts once, also where the first click has put another button in this place.
 * @param {Child} label
 * @param {() => unknown} action
 * @param {string} [style]
 * @param {Attributes} [attributes]
 */
export function button(label, action, style = "", attributes = {}) {
  const element = h(`button.${style}`, { type: "button", ...attributes }, label);
  element.onclick = ({ detail }) => detail > 1 || once(element, action);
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
  paste: "M5.5 3.5h-2v10.5h9V3.5h-2M5.5 2h5v3h-5zM6 8.5h4M6 11h4",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  done: "M3 8.5l3.5 3.5L13 4.5",
  timeline: "M2 3.5h12M4 6.5h7M5 9.5h3M10 9.5h1M2 12.5h8",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  send: "M14 2L2 7l4.5 2.5L9 14zM14 2L6.5 9.5",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const picture = document.createElementNS(space, "svg");
  picture.setAttribute("viewBox", "0 0 16 16");
  picture.setAttribute("aria-hidden", "true");
  picture.appendChild(document.createElementNS(space, "path")).setAttribute("d", ICONS[name]);
  return picture;
}

/** @type {(name: keyof typeof ICONS, title: string, action: () => unknown) => HTMLElement} */
export const iconButton = (name, title, action) =>
  button(icon(name), action, "quiet.icon", { title, "aria-label": title });

/** @type {(text: string, tone?: string, title?: string) => HTMLElement} good, warn, bad or info */
export const badge = (text, tone = "", title) => h(`span.badge.${tone}`, { title }, text);

/** @type {(label: string, input: Child, hint?: Child) => HTMLElement} */
export const field = (label, input, hint) =>
  h(".field", h("label", h("span", label), input), hint && h("small", hint));

/** @type {(title: string, ...advice: Child[]) => HTMLElement} */
export const empty = (title, ...advice) => h(".empty", h("h2", title), advice);

/** @type {(...content: Child[]) => HTMLElement} */
export const working = (...content) =>
  h("p.working", { role: "status" }, h("span.spinner"), content);

/**
 * @param {Child} label
 * @param {string} key
 * @param {boolean} checked
 * @param {(isChecked: boolean) => unknown} onchange
 */
export function tick(label, key, checked, onchange) {
  const box = h("input", { type: "checkbox", "data-key": key, checked });
  box.onchange = () => onchange(box.checked);
  return h("label.check", box, label);
}

/**
 * @param {string} key
 * @param {string[][]} choices Each a value and its title.
 * @param {string} value
 * @param {(value: string) => unknown} [onchange]
 */
export function select(key, choices, value, onchange) {
  const options = choices.map(([each, title]) => h("option", { value: each }, title));
  const element = h("select", { "data-key": key, value }, options);
  element.onchange = () => onchange?.(element.value);
  return element;
}

/**
 * A fold whose content is built each time that it opens.
 * @param {string} key
 * @param {Child} title
 * @param {() => Child | Promise<Child>} build
 */
export function fold(key, title, build) {
  const content = h(".folded");
  const summary = h("summary", { "data-key": `${key} title` }, title);
  const element = h("details", { "data-key": key }, summary, content);
  element.ontoggle = async () => element.open && fill(content, await build());
  return element;
}

/** @type {(header: string[], rows: Child[][]) => HTMLElement} */
export function table(header, rows) {
  const cell = (/** @type {Child} */ value) =>
    typeof value === "number"
      ? h("td.number", value)
      : h("td", { title: typeof value === "string" && value }, value);
  const titles = header.map((name) => h("th", name));
  const body = rows.map((row) => h("tr", row.map(cell)));
  return h(".scrolls", { tabindex: 0 }, h("table", h("thead", h("tr", titles)), h("tbody", body)));
}

/** @param {Record<string, Child> | Child[][]} pairs Those with no value are left out. */
export function facts(pairs) {
  const entries = Array.isArray(pairs) ? pairs : Object.entries(pairs);
  const known = entries.filter(([, value]) => nodesOf(value).length);
  return h(
    "dl.facts",
    known.map(([name, value]) => [h("dt", name), h("dd", [value])]),
  );
}

/** @type {(name: string, content: BlobPart) => void} */
export function save(name, content) {
  // Never the content's own type, so that no browser shows it as a page of our origin.
  const blob = new Blob([content], { type: "application/octet-stream" });
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/** @returns {Promise<File | undefined>} */
export function chooseFile() {
  const input = h("input", { type: "file" });
  input.click();
  return new Promise((resolve) => {
    input.onchange = input.oncancel = () => resolve(input.files?.[0]);
  });
}
