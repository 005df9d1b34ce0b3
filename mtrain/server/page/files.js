// Translating files. Each is a job of its own, so that a new file never disturbs an earlier one.
//
// A job's phase goes from "waiting" over "running" to one of these:
//   "done"     with the server's `reply`; it is "gone" once the server has deleted the translation
//   "refused"  the file itself is the cause
//   "failed"   another try may help

import { connect } from "./connection.js";
import { nameOf, otherDirection } from "./languages.js";
import { Failure, exists, get, postForm } from "./server.js";
import { isReady, state, update } from "./state.js";

const AT_ONCE = 2; // a browser has six connections to a server, and the text needs some too
const POLL_MILLISECONDS = 500;

const running = new Map(); // what aborts each job's request, by its id

export const isAtWork = (job) => job.phase === "waiting" || job.phase === "running";
export const fileLimit = () => `${state.settings.fileLimit / 1e6} MB`;

/** A file takes the place of an earlier one of its name that came to nothing. */
export function addFile(file, isFolder = false) {
  const { source, target } = state;
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const job = { id, name: file.name, file, isFolder, source, target, phase: "waiting" };
  const kept = state.jobs.filter((x) => x.name !== job.name || x.phase === "done" || isAtWork(x));
  update({ jobs: [job, ...kept] });
}

export function removeJob({ id }) {
  running.get(id)?.abort();
  update({ jobs: state.jobs.filter((each) => each.id !== id) });
}

export const repeatJob = (job) => change(job, { phase: "waiting" });

export function sendWaitingFiles() {
  if (!state.settings) return;
  for (const job of state.jobs.filter((each) => each.phase === "waiting").reverse()) {
    const message = whyUnsuitable(job);
    if (message) change(job, { phase: "refused", message });
    else if (isReady() && running.size < AT_ONCE) send(job);
  }
}

/** Follow the link to a job's "download" or "report". A dead one would fail in silence. */
export async function openResult(job, kind) {
  const { translatedFileUrl, reportUrl } = job.reply;
  const href = (kind === "report" ? reportUrl : translatedFileUrl).split("/").slice(-2).join("/");
  try {
    if (!(await exists(href))) return change(job, { phase: "gone" });
  } catch (failure) {
    update({ outage: failure.message });
    return change(job, { isUnreachable: true });
  }
  change(job, { isUnreachable: false });
  const how = kind === "report" ? { target: "_blank" } : { download: "" };
  Object.assign(document.createElement("a"), { href, ...how }).click();
}

function whyUnsuitable({ name, file, isFolder }) {
  const isKnown = state.settings.supportedFilesFormat.some((x) => name.toLowerCase().endsWith(x));
  const isTooLarge = file.size > state.settings.fileLimit;
  if (isFolder) return `${name} is a folder. Drop the files that are in it.`;
  if (!isKnown) return `${name} is not a kind of file that mtrain translates.`;
  if (!file.size) return `${name} is empty.`;
  if (isTooLarge) return `${name} is larger than ${fileLimit()}, which is the limit.`;
}

async function send(job) {
  const { id, file } = job;
  const { signal } = running.set(id, new AbortController()).get(id);
  const { source, target } = job.source ? job : state; // it may have come before the languages
  let outcome;
  change(job, { source, target, targetName: nameOf(target), phase: "running", share: 0 });
  watchProgress(job, signal);
  try {
    await checkReadable(file);
    const fields = { source, target, review: true, progress: id, file };
    outcome = { phase: "done", reply: await postForm("translate_file", fields, signal) };
  } catch (failure) {
    if (!signal.aborted) outcome = await outcomeOf(failure, file);
  }
  running.get(id).abort();
  running.delete(id);
  change(job, outcome);
}

/** A browser would report this as a fault of the network. */
async function checkReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Failure(
      `${file.name} can't be read. If it has changed or moved, choose it again.`,
      400,
    );
  }
}

async function outcomeOf(failure, { name }) {
  const { status, isUnanswered } = failure;
  // The message stays when the server is back, so it must still be true then.
  const message = isUnanswered ? `The server gave no answer for ${name}.` : failure.message;
  const { source, target } = otherDirection(failure);
  if (target) return { phase: "waiting", source, target };
  if (status === 400) return { phase: "refused", message };
  await connect();
  return isReady() ? { phase: "failed", message } : { phase: "waiting" };
}

async function watchProgress(job, signal) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  if (signal.aborted) return;
  const { done, total } = await get(`progress/${job.id}`).catch(() => ({}));
  if (total) change(job, { share: done / total });
  watchProgress(job, signal);
}

function change({ id }, changes) {
  update({ jobs: state.jobs.map((each) => (each.id === id ? { ...each, ...changes } : each)) });
}
