// The shell: the timeline on the left, and one view at a time on the right.
//
// To add a view, write views/NAME.js with a function that returns its element, and add it to VIEWS.
// It is called once, when its tab is first opened. Build with dom.js, talk to the server with
// api.js, and redraw from `watch` in state.js. A view keeps nothing that a question depends on: that
// is in question.js. Smaller additions have tables of their own: PARTS in views/finding.js and
// views/codebase.js, and the buttons that stand for flags in offers.js.

import * as api from "./api.js";
import { explained, reportFailures } from "./dialogs.js";
import { all, button, empty, fill, h, iconButton } from "./dom.js";
import { OFFERS } from "./offers.js";
import { begin } from "./opening.js";
import { offer } from "./prose.js";
import { followAddress, go, loadSources, state, update, watch } from "./state.js";
import { codebasesView } from "./views/codebases.js";
import { compareView } from "./views/compare.js";
import { conversationView } from "./views/conversation.js";
import { historyView } from "./views/history.js";
import { knowledgeView } from "./views/knowledge.js";
import { traceBar, traceView } from "./views/trace.js";

/** @type {Record<string, {title: string, build: () => Child}>} */
const VIEWS = {
  findings: { title: "Findings", build: conversationView },
  compare: { title: "Compare", build: compareView },
  codebases: { title: "Codebases", build: codebasesView },
  knowledge: { title: "Knowledge", build: knowledgeView },
  history: { title: "History", build: historyView },
};

function panel() {
  const names = Object.keys(VIEWS);
  const [tabs, views] = [h("nav.tabs", { role: "tablist" }), h(".views")];
  /** @type {Record<string, HTMLElement>} */
  const built = {};

  tabs.onkeydown = ({ key, altKey, metaKey }) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
    if (!step || altKey || metaKey) return;
    go({ view: names.at((names.indexOf(state.view) + step) % names.length) });
    all(tabs, "[aria-selected=true]")[0].focus();
  };

  /** @param {string} view */
  function tab(view) {
    const isShown = view === state.view;
    const about = { role: "tab", "aria-selected": isShown, tabindex: isShown ? 0 : -1 };
    const onclick = () => go({ view });
    return h("button", { ...about, "data-key": view, onclick }, VIEWS[view].title);
  }

  watch(["view"], () => {
    const { view } = state;
    if (!names.includes(view)) return go({ view: names[0] }, { replace: true });
    fill(tabs, names.map(tab));
    const { title, build } = VIEWS[view];
    built[view] ??= views.appendChild(
      h("section.view", { role: "tabpanel", "aria-label": title }, build()),
    );
    for (const [name, element] of Object.entries(built)) element.hidden = name !== view;
  });
  return h("main.panel", tabs, views);
}

/** The edge between the timeline and the panel, moved by pointer or arrow keys. */
function divider() {
  const about = { "aria-label": "Width of the panel", "aria-orientation": "vertical" };
  const element = h(".divider", { role: "separator", tabindex: 0, ...about });
  const resize = (/** @type {number} */ width) => {
    localStorage.setItem("tracepin.width", `${width}`);
    document.body.style.setProperty("--panel-width", `${width}px`);
  };
  element.onpointerdown = ({ pointerId }) => element.setPointerCapture(pointerId);
  element.onpointermove = ({ pointerId, clientX }) =>
    element.hasPointerCapture(pointerId) && resize(innerWidth - clientX);
  element.onkeydown = ({ key }) => {
    const step = { ArrowLeft: 32, ArrowRight: -32 }[key];
    if (step) resize(innerWidth - element.getBoundingClientRect().right + step);
  };
  resize(Number(localStorage.getItem("tracepin.width") ?? 600));
  return element;
}

function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const show = () => {
    const theme = localStorage.getItem("tracepin.theme") ?? (system.matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    update({ theme });
  };
  system.addEventListener("change", show);
  show();
  return iconButton("theme", "Switch between light and dark", () => {
    localStorage.setItem("tracepin.theme", state.theme === "dark" ? "light" : "dark");
    show();
  });
}

async function start() {
  await api.signIn();
  const [setup] = await Promise.all([api.get("/setup"), loadSources()]);
  update({ setup });
  followAddress();
  addEventListener("popstate", followAddress);
  addEventListener("focus", () => loadSources().catch(() => {}));
  const brand = h("h1", h("img", { src: "logo.svg", alt: "" }), h("span", "Tracepin"));
  const docs = h("a", { href: "docs/", target: "_blank" }, "API");
  const bar = h("header.bar", brand, traceBar(), docs, themeButton());
  // The panel comes first for the keyboard, since the timeline has hundreds of stops.
  fill(document.body, bar, panel(), divider(), traceView());
  if (setup.traceId && !location.hash.slice(1)) begin(setup.traceId, { replace: true });
}

reportFailures();
offer(OFFERS);
await start().catch((error) => {
  const again = button("Try again", () => location.reload());
  fill(document.body, empty("The panel could not start", h("p", explained(error)), again));
});
