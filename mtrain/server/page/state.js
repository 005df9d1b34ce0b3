// All that the page knows. Events and replies call `update`, and the page is drawn from the result.

export const state = {
  // The server (connection.js)
  settings: null, // its limits; null until it has answered once
  languages: [], // each with its `code`, `name` and `targets`
  outage: "", // why it can't be reached
  key: "",
  access: "open", // or its key is "missing", "checking" or "refused"

  // What the user has written and chosen (editing.js)
  text: "",
  source: "", // a language's code, or "auto"
  target: "",
  isComposing: false, // an input method has not finished its word
  hint: "", // stays until the next edit
  past: [], // the steps to undo
  future: [], // and to redo

  // The translation (translating.js). A request and a result carry the question that they are for.
  request: null, // with the `share` that is done, `isLate` and `hasFailed`
  result: null, // with its `lines`, the `detected` language, and the `chosen` alternative
  failure: null, // stays until a request succeeds

  // The buttons that need a finished translation (wishes.js)
  wish: null, // "swap" or "copy", while it waits for one
  clipboard: "", // "copied" or "refused", for a moment

  // Files (files.js)
  jobs: [], // the newest first
  isDragging: false,
};

const listeners = [];
let isScheduled = false;

export const subscribe = (...more) => listeners.push(...more);

/** Replace fields; never change what is inside one. Updates in a row reach the listeners as one. */
export function update(changes) {
  Object.assign(state, changes);
  if (isScheduled) return;
  isScheduled = true;
  queueMicrotask(() => {
    isScheduled = false;
    for (const listener of listeners) listener();
  });
}

// What follows from the state is worked out, and never stored.

/** All that a translation depends on. `run` is new after each start of the server. */
export const question = () => ({
  text: state.text,
  source: state.source,
  target: state.target,
  run: state.settings?.run,
});

/** Whether a request or a result is for what the page shows now. */
export const isCurrent = (asked) =>
  Boolean(asked) && Object.entries(question()).every(([name, value]) => asked[name] === value);

export const isBlank = () => !state.text.trim();
export const characters = () => [...state.text].length;
export const isTooLong = () => characters() > (state.settings?.charLimit ?? Infinity);
export const isReady = () => Boolean(state.settings) && state.access === "open";
export const isTranslating = () => Boolean(state.request) && !state.request.hasFailed;

/** A result's lines, each with the text and the review of the chosen alternative. */
export const linesOf = ({ lines, chosen }) =>
  lines.map((line) => ({ ...line, ...(line.versions[chosen] ?? line.versions[0]) }));

/** The translation of what is in the pane, or null if there is none yet. */
export const translation = () =>
  isCurrent(state.result)
    ? linesOf(state.result)
        .map((line) => line.text)
        .join("\n")
    : null;
