// Asking for a translation whenever the state has a text without one.

import { connect } from "./connection.js";
import { nameOf, otherDirection } from "./languages.js";
import { Failure, postJson } from "./server.js";
import { isBlank, isCurrent, isReady, isTooLong, question, state, update } from "./state.js";

const ALTERNATIVES = 3;
const SHORT_LINE = 300; // characters; a longer text gets no alternatives
const PORTION = 100; // lines in one request
const LATE_MILLISECONDS = 10_000;
// Korean keyboards, and many on phones, leave the last word unfinished. So the page can't just wait.
const COMPOSING_MILLISECONDS = 1500;

let running = null; // aborts the request, with its timers

export function translateIfNeeded() {
  const { request, result, isComposing } = state;
  const isNeeded = isReady() && !isBlank() && !isTooLong() && !isCurrent(result);
  if (isNeeded && isCurrent(request) && request.isComposing === isComposing) return;
  running?.abort();
  if (isNeeded) {
    const { signal } = (running = new AbortController());
    const pause = isComposing ? COMPOSING_MILLISECONDS : state.settings.frontendTimeout;
    update({ request: { ...question(), isComposing, share: 0 } });
    after(pause, signal, () => translate(signal));
  } else if (request || state.failure) {
    update({ request: null, failure: null });
  }
}

export const translateAgain = () => update({ request: null });
export const chooseAlternative = (chosen) =>
  update({ result: { ...state.result, chosen }, clipboard: "" });

async function translate(signal) {
  const asked = question();
  try {
    const found = await translateLines(asked, signal);
    update({ result: { ...asked, ...found, chosen: 0 } });
  } catch (failure) {
    if (signal.aborted) return;
    const { source, target } = otherDirection(failure);
    if (target) {
      return update({ target, hint: `This is ${nameOf(source)}, so the target has changed.` });
    }
    running.abort();
    update({ failure, request: { ...state.request, isLate: false, hasFailed: true } });
    connect(); // it may have stopped, or have another key or other languages
  }
}

/** Blank lines are not sent. The first portion decides the language for all others. */
async function translateLines({ text, source, target }, signal) {
  const lines = text.trimEnd().toWellFormed().split("\n").map(untranslated);
  const filled = lines.filter((line) => line.source.trim());
  const alternatives = filled.length === 1 && text.length <= SHORT_LINE ? ALTERNATIVES : 0;
  let detected;
  for (let done = 0; done < filled.length; done += PORTION) {
    const portion = filled.slice(done, done + PORTION);
    const q = portion.map((line) => line.source);
    const fields = { q, source: detected ?? source, target, alternatives, review: true };
    report({ share: done / filled.length, isLate: false });
    const timer = after(LATE_MILLISECONDS, signal, () => report({ isLate: true }));
    const reply = await postJson("translate", fields, signal);
    clearTimeout(timer);
    signal.throwIfAborted();
    const [detectedLanguage] = reply.detectedLanguage ?? [];
    detected ??= detectedLanguage?.language;
    if (detected === target) {
      throw new Failure(`This text is in ${nameOf(target)} already.`, 400, { detectedLanguage });
    }
    portion.forEach((line, n) => Object.assign(line, entryOf(reply, n, line.source)));
  }
  return { lines, detected };
}

function untranslated(source) {
  return { source, matches: [], versions: [{ text: source, warnings: [], unsureWords: [] }] };
}

/** Each field of a reply is a list, with an entry for each line. A line keeps its indent. */
function entryOf(reply, n, source) {
  const entry = Object.fromEntries(Object.entries(reply).map(([name, list]) => [name, list[n]]));
  const others = (entry.alternatives ?? []).map((text, rank) => ({
    ...entry.alternativeReviews[rank],
    text,
  }));
  const [indent] = source.match(/^\s*/);
  const indented = (version) => ({ ...version, text: indent + version.text.trimStart() });
  return {
    matches: entry.matches,
    versions: [{ ...entry, text: entry.translatedText }, ...others].map(indented),
  };
}

const report = (progress) => update({ request: { ...state.request, ...progress } });

const after = (milliseconds, signal, action) =>
  setTimeout(() => signal.aborted || action(), milliseconds);
