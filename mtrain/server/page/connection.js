// Keeping up with the server: whether it answers, what it offers, and whether it takes the key.
// The page asks again and again, so a server that stops, freezes or restarts needs no reload.

import { fitted } from "./languages.js";
import { get, postJson } from "./server.js";
import { state, update } from "./state.js";

let newest = 0; // counts the attempts

export async function connect() {
  const attempt = ++newest;
  try {
    const [settings, languages] = await Promise.all([get("frontend/settings"), get("languages")]);
    update({ settings, languages, outage: "" });
    keepDirectionServed();
    if (settings.keyRequired) await checkKey();
    else update({ access: "open" });
  } catch (failure) {
    if (attempt === newest) update({ outage: failure.message });
  }
}

export function useKey(typed) {
  const key = typed.trim();
  update({ key, access: key ? "checking" : "refused" });
  return connect();
}

function keepDirectionServed() {
  const { source, target } = fitted(state);
  if (source === state.source && target === state.target) return;
  const hint = state.source && "The server has other languages now.";
  update({ source, target, hint, wish: null });
}

/** A refused key is forgotten, so that it is not sent again and again. */
async function checkKey() {
  const { key, access } = state;
  if (!key) return update({ access: access === "open" ? "missing" : access });
  try {
    await postJson("check_key", {});
    if (state.key === key) update({ access: "open" });
  } catch (failure) {
    if (failure.status !== 403) throw failure;
    if (state.key === key) update({ key: "", access: "refused" });
  }
}
