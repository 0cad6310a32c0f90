// Sentences from the server. They quote names in backticks, and are shared with the command line:
// where one names a flag or a command, the panel shows the control that does the same.

import { button, fill, h, icon } from "./dom.js";

/**
 * @typedef {object} Offer
 * @property {RegExp} pattern A flag or a command. Its group, if any, is given to `act`.
 * @property {string} label
 * @property {(id: string) => unknown} [act] Without one, the label is only words.
 */

/** @type {Offer[]} */
const offers = [];
const QUOTED = /`([^`]+)`/;
// A flag with its value or placeholder, or a command that is not in backticks.
const MENTION =
  /(--revision \S*\w|(?<![\w-])--[a-z][a-z-]+(?: [A-Z]{2,}\b)?|\btracepin record(?: --[\w-]+(?: \w(?:[\w.:]*\w)?)?)*)/;

/** @param {Offer[]} more */
export const offer = (more) => offers.push(...more);

/** For text that holds no advice of ours. @param {string} text */
export const prose = (text) =>
  text.split(QUOTED).map((piece, n) => (n % 2 ? h("code", piece) : piece));

/** @param {string} text */
export const advice = (text) =>
  text
    .split(QUOTED)
    .map((piece, n) =>
      n % 2
        ? (control(piece) ?? h("code", piece))
        : piece.split(MENTION).map((part, m) => (m % 2 && control(part)) || part),
    );

/** @param {string} mention */
function control(mention) {
  // Recording needs a terminal, with the device attached.
  if (mention.startsWith("tracepin record")) return command(mention);
  for (const { pattern, label, act } of offers) {
    const found = mention.match(pattern);
    if (found) return act ? button(label, () => act(found[1]), "small") : label;
  }
  return null;
}

/** A command for a terminal, with a button that copies it. @param {string} text */
export function command(text) {
  const code = h("code", text);
  async function copy() {
    getSelection()?.selectAllChildren(code);
    // A page that came over plain HTTP from another machine has no clipboard.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(text);
    fill(copier, icon("done"));
    setTimeout(() => fill(copier, icon("copy")), 1500);
  }
  const title = "Copy the command";
  const copier = button(icon("copy"), copy, "quiet.icon", { title, "aria-label": title });
  return h("span.command", code, copier);
}
