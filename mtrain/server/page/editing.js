// Changing the text and the languages, and undoing that.
// A browser's own history knows neither the languages nor what a button did, so the page has one.

import { targetFor } from "./languages.js";
import { isBlank, state, update } from "./state.js";

const MAX_STEPS = 200;
const PAUSE_MILLISECONDS = 1000; // keys with less between them are one step

/** `kind` is the event's `inputType`. A word from an input method is one step. */
export function type(text, kind, isComposing) {
  const last = state.past.at(-1);
  const isOneKey = Math.abs(text.length - state.text.length) === 1;
  const isFluent = last?.kind === kind && Date.now() - last.time < PAUSE_MILLISECONDS;
  if (text !== state.text) edit(kind, { text }, state.isComposing || (isOneKey && isFluent));
  update({ isComposing });
}

export function clear() {
  if (state.text) edit("button", { text: "" });
}

/** One step, or a part of the last one. A step holds the old values of what it has changed. */
export function edit(kind, changes, continues = false) {
  const past = state.past.slice(-MAX_STEPS);
  const values = (continues && past.pop()?.values) || valuesBefore(changes);
  change({ ...changes, past: [...past, { kind, values, time: Date.now() }], future: [] });
}

export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");

function travel(from, to) {
  const step = state[from].at(-1);
  if (!step) return;
  const back = { kind: step.kind, values: valuesBefore(step.values), time: 0 };
  change({ ...step.values, [from]: state[from].slice(0, -1), [to]: [...state[to], back] });
}

export function chooseSource(source) {
  change({ source, target: targetFor(source, state.target, state.source) });
}

export const chooseTarget = (target) => change({ target });

const valuesBefore = (changes) =>
  Object.fromEntries(Object.keys(changes).map((x) => [x, state[x]]));

/** A button that still waits was pressed for the old text, so it is dropped. */
function change(changes) {
  update({ ...changes, hint: "", wish: null, clipboard: "" });
  if (isBlank()) update({ result: null });
}
