// The shell: the timeline on the left, and one view at a time on the right.
//
// To add a view, write views/NAME.js with a function that returns its element, and add it to VIEWS.
// It is called once, when its tab is first opened. Build with dom.js, talk to the server with
// api.js, and redraw from `watch` in state.js. Smaller additions have tables of their own: PARTS in
// views/finding.js and views/codebase.js, and OPTIONS in views/composer.js.

import * as api from "./api.js";
import { button, empty, fill, h, iconButton, prose, reporting } from "./dom.js";
import { loadCodebases, placeInAddress, state, update, watch } from "./state.js";
import { codebasesView } from "./views/codebases.js";
import { compareView } from "./views/compare.js";
import { conversationView } from "./views/conversation.js";
import { historyView } from "./views/history.js";
import { begin, traceBar, traceView } from "./views/trace.js";
import { knowledgeView } from "./views/knowledge.js";

const VIEWS = {
  findings: { title: "Findings", build: conversationView },
  compare: { title: "Compare", build: compareView },
  codebases: { title: "Codebases", build: codebasesView },
  knowledge: { title: "Knowledge", build: knowledgeView },
  history: { title: "History", build: historyView },
};

function panel() {
  const names = Object.keys(VIEWS);
  const [tabs, views, built] = [h("nav.tabs", { role: "tablist", onkeydown }), h(".views"), {}];

  function onkeydown({ key }) {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
    if (!step) return;
    update({ view: names.at((names.indexOf(state.view) + step) % names.length) });
    tabs.querySelector("[aria-selected=true]").focus();
  }

  function tab(view) {
    const isShown = view === state.view;
    const about = { role: "tab", "aria-selected": isShown, tabindex: isShown ? 0 : -1 };
    const onclick = () => update({ view });
    return h("button", { ...about, "data-key": view, onclick }, VIEWS[view].title);
  }

  watch(["view"], () => {
    if (!names.includes(state.view)) return update({ view: names[0] });
    fill(tabs, names.map(tab));
    const { title, build } = VIEWS[state.view];
    built[state.view] ??= views.appendChild(
      h("section.view", { role: "tabpanel", "aria-label": title }, build()),
    );
    for (const [name, element] of Object.entries(built)) element.hidden = name !== state.view;
  });
  return h("main.panel", tabs, views);
}

/** The edge between the timeline and the panel, moved by pointer or arrow keys. */
function divider() {
  const resize = (width) => {
    localStorage.setItem("tracepin.width", width);
    document.body.style.setProperty("--panel-width", `${width}px`);
  };
  const element = h(".divider", {
    role: "separator",
    tabindex: 0,
    "aria-label": "Width of the panel",
    "aria-orientation": "vertical",
    onpointerdown: ({ pointerId }) => element.setPointerCapture(pointerId),
    onpointermove: ({ pointerId, clientX }) =>
      element.hasPointerCapture(pointerId) && resize(innerWidth - clientX),
    onkeydown: ({ key }) =>
      resize(element.nextSibling.offsetWidth + ({ ArrowLeft: 32, ArrowRight: -32 }[key] ?? 0)),
  });
  resize(localStorage.getItem("tracepin.width") ?? 560);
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

try {
  await api.signIn();
  const place = placeInAddress();
  const setup = await api.get("/setup");
  update({ ...place, setup });
  await loadCodebases();
  addEventListener("hashchange", () => update(placeInAddress()));
  const brand = h("h1", h("img", { src: "logo.svg", alt: "" }), "Tracepin");
  const docs = h("a", { href: "docs/", target: "_blank" }, "API");
  const bar = h("header.bar", brand, traceBar(), docs, themeButton());
  fill(document.body, bar, traceView(), divider(), panel());
  if (setup.traceId && !place.view && !place.traceId) reporting(begin)({ id: setup.traceId });
} catch (error) {
  const again = button("Try again", () => location.reload());
  fill(document.body, empty("The panel could not start", h("p", prose(error.message)), again));
}
