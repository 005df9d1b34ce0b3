// Calling the server. All addresses are relative, so that the page also works behind a proxy.

import { state } from "./state.js";

const QUICK_MILLISECONDS = 5000;
const NO_ANSWER = "The server does not answer. Is mtrain serve still running?";
const FROM_A_PROXY = {
  413: "This is too large for the proxy in front of the server.",
  502: NO_ANSWER,
  503: NO_ANSWER,
  504: NO_ANSWER,
};

/** Its message is for the user. The status is 0 if there was no reply. */
export class Failure extends Error {
  constructor(message, status = 0, reply = null) {
    super(message);
    Object.assign(this, { status, reply });
  }

  get isUnanswered() {
    return this.message === NO_ANSWER;
  }

  /** Whether the same request may succeed a little later. */
  get isPassing() {
    return [0, 408, 429, 502, 503, 504].includes(this.status);
  }
}

/** For a call that needs no model. A server that takes longer than this is frozen. */
const quickly = () => AbortSignal.timeout(QUICK_MILLISECONDS);

export const get = (path) => call(path, { signal: quickly() });

export function postJson(path, fields, signal = quickly()) {
  const body = JSON.stringify({ api_key: state.key, ...fields });
  const headers = { "Content-Type": "application/json" };
  return call(path, { method: "POST", headers, body, signal });
}

/** The key comes first, so that the server can refuse a wrong one before it stores the file. */
export function postForm(path, fields, signal) {
  const body = new FormData();
  for (const field of Object.entries({ api_key: state.key, ...fields })) body.set(...field);
  return call(path, { method: "POST", body, signal });
}

export async function exists(path) {
  const reply = await send(path, { method: "HEAD", signal: quickly() });
  if (!reply.ok && reply.status !== 404) throw failureOf(reply);
  return reply.ok;
}

async function call(path, options) {
  const reply = await send(path, options);
  const content = await reply.json().catch(() => null);
  if (!reply.ok || !content) throw failureOf(reply, content);
  return content;
}

const send = (path, options) =>
  fetch(path, options).catch(() => Promise.reject(new Failure(NO_ANSWER)));

function failureOf({ status }, content) {
  const message = content?.error ?? FROM_A_PROXY[status];
  return new Failure(message ?? `The server gave no usable answer (${status}).`, status, content);
}
