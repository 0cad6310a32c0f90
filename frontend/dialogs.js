// What interrupts: dialogs, and the message when something is refused.

import { all, button, fill, h, iconButton, once } from "./dom.js";
import { advice } from "./prose.js";

/** What the user is told, as opposed to a fault of the panel's. */
export class Refusal extends Error {
  /** @param {string} message @param {string} [code] */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error */
export const explained = (error) => advice(error instanceof Error ? error.message : `${error}`);

/** Whatever a handler throws is then shown, so handlers need no catch of their own. */
export function reportFailures() {
  /** @type {(event: Event, error: unknown) => void} */
  const report = (event, error) => {
    const isAbandoned = error instanceof DOMException && error.name === "AbortError";
    if (isAbandoned || error instanceof Refusal) event.preventDefault();
    if (error && !isAbandoned) toast(explained(error));
  };
  addEventListener("unhandledrejection", (event) => report(event, event.reason));
  addEventListener("error", (event) => report(event, event.error));
}

export const dismissToast = () => document.querySelector(".toast")?.remove();

/** It stays until it is dismissed or acted on, since it may hold a button. @param {Child} content */
function toast(content) {
  dismissToast();
  const onclick = (/** @type {Event} */ { target }) =>
    /** @type {Element} */ (target).closest("button.small") && dismissToast();
  const close = iconButton("close", "Dismiss", dismissToast);
  const shown = h(".toast", { role: "alert", onclick }, h("p", content), close);
  (all(document, "dialog[open]").at(-1) ?? document.body).append(shown);
}

/**
 * Shows a modal dialog. `build` is given a function that closes it.
 * @param {string} title
 * @param {(close: () => void) => Child} build
 * @returns {Promise<void>}
 */
export function dialog(title, build) {
  dismissToast();
  return new Promise((resolve) => {
    const element = h("dialog", { "aria-label": title });
    // Closing, unlike removing, gives the focus back to what opened it.
    const close = () => {
      element.close();
      element.remove();
      resolve();
    };
    element.onclose = close;
    document.body.append(fill(element, h("h2", title), build(close)));
    element.showModal();
  });
}

/**
 * A form that is sent once, however often it is submitted. A refusal stays next to its fields.
 * @param {Child} fields
 * @param {Child} actions
 * @param {(submitter: HTMLElement | null) => unknown} send
 */
export function form(fields, actions, send) {
  const problem = h(".stack", { role: "alert" });
  const element = h("form.stack", fields, problem, h(".actions", actions));
  element.onsubmit = (event) => {
    event.preventDefault();
    return once(element, async () => {
      fill(problem);
      try {
        await send(event.submitter);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        fill(problem, h("p.notice.bad", explained(error)));
      }
    });
  };
  return element;
}

/**
 * A form in a dialog, which stays open while `send` throws. Resolves to whether it was sent.
 * @param {string} title
 * @param {Child} fields
 * @param {string} verb
 * @param {() => unknown} send
 */
export async function prompt(title, fields, verb, send) {
  let wasSent = false;
  await dialog(title, (close) =>
    form(fields, [button("Cancel", close, "quiet"), h("button.primary", verb)], async () => {
      await send();
      wasSent = true;
      close();
    }),
  );
  return wasSent;
}
