// Keeping the text, its languages and the finished files over a reload, in this tab only.
// The key is never stored.

import { state, update } from "./state.js";

const NAME = `mtrain ${location.pathname}`;

export function save() {
  const { text, source, target } = state;
  const jobs = state.jobs
    .filter((job) => job.phase === "done")
    .map((job) => ({ ...job, file: null }));
  ifAllowed(() => sessionStorage.setItem(NAME, JSON.stringify({ text, source, target, jobs })));
}

export function restore() {
  ifAllowed(() => update(JSON.parse(sessionStorage.getItem(NAME))));
}

function ifAllowed(useStorage) {
  try {
    useStorage();
  } catch {
    // The storage is full or turned off. All else works without it.
  }
}
