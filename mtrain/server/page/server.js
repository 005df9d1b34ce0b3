// Calling the server. All addresses are relative, so that the page also works behind a proxy.

export class Failure extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

let key = "";

export function useKey(newKey) {
  key = newKey;
}

export function postJson(path, fields, signal) {
  const body = JSON.stringify({ ...fields, api_key: key });
  return call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
}

/** The key comes first, so that the server can refuse a wrong one before it stores the file. */
export function postForm(path, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ api_key: key, ...fields })) body.set(name, value);
  return call(path, { method: "POST", body, signal });
}

/** The reply's JSON. Anything else becomes a Failure with a message for the user. */
export async function call(path, options) {
  const reply = await fetch(path, options).catch(() => {
    throw new Failure("The server does not answer. Is mtrain serve still running?");
  });
  const content = await reply.json().catch(() => null);
  if (reply.ok && content) return content;
  throw new Failure(content?.error ?? `The server gave no usable answer (${reply.status}).`, reply.status);
}
