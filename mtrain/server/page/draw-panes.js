// Drawing the languages, the text, and its translation or what stands in the way of one.

import { $, counted, fill, inLanguage, set } from "./elements.js";
import { nameOf, sources, targetsOf } from "./languages.js";
import { marked } from "./marking.js";
import { characters, isCurrent, isTooLong, isTranslating, linesOf, state } from "./state.js";
import { canCopy, whyNoSwap } from "./wishes.js";

const ORIGINS = { memory: "From the translation memory", copy: "Left unchanged" };
const WAITING = { swap: " Swap will follow.", copy: " Copy will follow." };

/** While a new text is translated, the old result stays in grey, but never under other languages. */
export function visibleResult() {
  const { result, source, target } = state;
  return result?.source === source && result.target === target ? result : null;
}

export function drawPanes() {
  const result = visibleResult();
  drawLanguages(result?.detected);
  drawText(result?.detected ?? (state.source === "auto" ? "" : state.source));
  drawTranslation(result);
  drawObstacles();
}

// A button that can't be used is only marked so. It keeps its place in the order of the Tab key.
const usable = (isUsable) => ({ ariaDisabled: String(!isUsable) });

function drawLanguages(detected) {
  const automatic = detected ? `${nameOf(detected)} (detected)` : "Detect the language";
  const choice = (code) => [code === "auto" ? automatic : nameOf(code), code];
  drawMenu($("source"), sources().map(choice), state.source);
  drawMenu($("target"), targetsOf(state.source).map(choice), state.target);
  const obstacle = whyNoSwap();
  set($("swap"), { ...usable(!obstacle), title: obstacle || "Swap the languages" });
}

function drawMenu(menu, choices, value) {
  fill(menu, [JSON.stringify(choices)], () => choices.map((each) => new Option(...each)));
  set(menu, { value });
}

function drawText(language) {
  const { text, hint, settings } = state;
  const result = isCurrent(state.result) ? state.result : null;
  fill($("marks"), [text, result], () => [result ? markedSource(result) : text]);
  set($("marks"), inLanguage(language));
  set($("input"), inLanguage(language));
  if ($("input").value !== text) replaceText($("input"), text);
  const count = settings && text ? [characters(), settings.charLimit] : [];
  set($("count"), {
    textContent: count.map((x) => x.toLocaleString("en")).join(" / "),
    hidden: Boolean(hint),
  });
  set($("hint"), { textContent: hint });
  set($("undo"), { hidden: state.past.at(-1)?.kind !== "button" });
  set($("clear"), usable(text));
}

function markedSource(result) {
  const nodes = marked(
    linesOf(result).map((line) => ({ ...line, text: line.source, unsureWords: [] })),
  );
  nodes.append(result.text.slice(result.text.trimEnd().length));
  return nodes;
}

/** The caret goes to the end of what has changed. */
function replaceText(input, text) {
  const old = input.value;
  let same = 0;
  while (same < text.length && old.at(-1 - same) === text.at(-1 - same)) same++;
  input.value = text;
  input.setSelectionRange(text.length - same, text.length - same);
}

function drawTranslation(result) {
  const isNew = fill($("output"), [result], () => (result ? [marked(linesOf(result))] : []));
  if (isNew && $("input").matches(":focus")) followScrolling();
  set($("output"), {
    ...inLanguage(result ? state.target : "en"),
    ariaBusy: String(isTranslating()),
  });
  $("output").classList.toggle("old", Boolean(result) && !isCurrent(result));
  set($("status"), { textContent: status() });
  set($("copy"), {
    ...usable(canCopy()),
    textContent: state.clipboard === "copied" ? "Copied" : "Copy",
  });
}

/** In a long text, keep the translation at about the place where its source is. */
export function followScrolling() {
  const room = (view) => Math.max(1, view.scrollHeight - view.clientHeight);
  $("reading").scrollTop = ($("writing").scrollTop / room($("writing"))) * room($("reading"));
}

function status() {
  const { request, result, wish } = state;
  if (state.clipboard === "refused") return "Not copied. Press Copy again.";
  if (isTranslating() && !state.outage) {
    const share = request.share ? ` ${Math.floor(100 * request.share)}%` : "";
    return `Translating…${share}${WAITING[wish] ?? ""}`;
  }
  if (!isCurrent(result)) return "";
  const origins = new Set(linesOf(result).flatMap((line) => line.origin ?? []));
  return (origins.size === 1 && ORIGINS[[...origins][0]]) || "";
}

/** They lie over the translation, so that nothing moves when one comes or goes. */
function drawObstacles() {
  const { access, outage, failure } = state;
  const needsKey = access !== "open";
  const message = needsKey || isCurrent(state.result) ? "" : problem();
  set($("reading"), { className: needsKey || message ? "view covered" : "view" });
  set($("failure"), { hidden: !message });
  set($("error"), { textContent: message });
  set($("retry"), { hidden: isTooLong() || (!outage && failure?.status === 400) });

  const keyProblem = outage || (access === "refused" ? "The server does not accept this key." : "");
  const keyStatus = keyProblem || (access === "checking" ? "Checking the key…" : "");
  set($("key-form"), { hidden: !needsKey });
  set($("key"), { ariaInvalid: String(access === "refused") });
  if (!needsKey) set($("key"), { value: "" });
  set($("use-key"), { textContent: keyProblem ? "Try again" : "Use the key" });
  set($("key-status"), { textContent: keyStatus, className: keyProblem ? "bad" : "muted" });
}

function problem() {
  if (isTooLong()) {
    const excess = counted(characters() - state.settings.charLimit, "character");
    return `This text is ${excess} too long. Shorten it, or translate it as a file.`;
  }
  if (state.outage) return state.outage;
  if (state.request?.isLate) return "The server is slow to answer. The page keeps waiting.";
  return state.failure?.message ?? "";
}
