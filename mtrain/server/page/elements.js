// Building and changing elements. Text always goes in as text, so that it can never become markup.

import { isFromTheRight } from "./languages.js";

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Set only the properties that differ, so that a screen reader repeats nothing. */
export function set(node, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (node[name] !== value) node[name] = value;
  }
}

const lastInputs = new WeakMap();

/** Build a node's children anew only if the inputs have changed, so that selection and focus stay.
 *  Returns whether they have. */
export function fill(node, inputs, build) {
  if (lastInputs.get(node)?.every((each, n) => each === inputs[n])) return false;
  lastInputs.set(node, inputs);
  node.replaceChildren(...build());
  return true;
}

/** The properties of an element that holds text in this language. */
export const inLanguage = (code) => ({
  lang: code ?? "",
  dir: isFromTheRight(code) ? "rtl" : "auto",
});

/** Such as "1 text" or "1,200 texts". */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Such as "line 4" or "lines 4, 7". */
export function nameLines(numbers) {
  const more = numbers.length > 10 ? " and others" : "";
  return `${numbers.length > 1 ? "lines" : "line"} ${numbers.slice(0, 10).join(", ")}${more}`;
}
