// Swap and Copy. Both need the finished translation, so a press is a wish that waits for it.

import { edit } from "./editing.js";
import { nameOf, targetsOf } from "./languages.js";
import { isBlank, isCurrent, isTranslating, state, translation, update } from "./state.js";

const COPIED_MILLISECONDS = 2000;

let copiedTimer;

/** Null while it is still to be detected. */
function knownSource() {
  if (state.source !== "auto") return state.source;
  return isCurrent(state.result) ? state.result.detected : null;
}

export const canCopy = () => translation() !== null || (isTranslating() && !state.outage);

/** Why the languages can't be swapped, or "" if they can. */
export function whyNoSwap() {
  const source = knownSource();
  if (source && !targetsOf(state.target).includes(source)) {
    return `${nameOf(state.target)} to ${nameOf(source)} is not served.`;
  }
  if (isBlank()) return source ? "" : "The language is not known yet.";
  return canCopy() ? "" : "There is no translation to swap with.";
}

export const wishFor = (wish) => update({ wish });

export function grantWish() {
  const { wish } = state;
  const text = isBlank() ? state.text : translation();
  const obstacle = wish === "swap" && whyNoSwap();
  if (!wish || (text === null && canCopy() && !obstacle)) return;
  update({ wish: null });
  if (obstacle) update({ hint: obstacle });
  else if (wish === "swap") edit("button", { text, source: state.target, target: knownSource() });
  else if (canCopy()) copy(text);
}

async function copy(text) {
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    isCopied = copyWithoutHttps(text);
  }
  update({ clipboard: isCopied ? "copied" : "refused" });
  clearTimeout(copiedTimer);
  if (isCopied) copiedTimer = setTimeout(update, COPIED_MILLISECONDS, { clipboard: "" });
}

/** A page from another machine has no `navigator.clipboard` unless it comes over HTTPS. */
function copyWithoutHttps(text) {
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const isCopied = document.execCommand("copy");
  document.oncopy = null;
  return isCopied;
}
