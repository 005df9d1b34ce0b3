// Sending a file, showing its progress, and offering its translation.

import { chosen } from "./languages.js";
import { $ } from "./marking.js";
import { Failure, call, postForm } from "./server.js";

const POLL_MILLISECONDS = 400;

let running = null;

export function cancelFile() {
  running?.abort();
  $("job").hidden = true;
}

export async function translateFile(file, maxBytes) {
  cancelFile();
  if (file.size > maxBytes) throw new Failure(`${file.name} has more than ${maxBytes / 1e6} MB.`);
  const { signal } = (running = new AbortController());
  const token = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const timer = setInterval(showProgress, POLL_MILLISECONDS, token, signal);
  $("progress").removeAttribute("value");
  show(`Translating ${file.name}…`, false);
  try {
    const reply = await postForm("translate_file", { ...chosen(), file, progress: token }, signal);
    const { memory, model, copy, warned } = reply.counts;
    $("download").href = `download_file/${reply.translatedFileUrl.split("/").pop()}`;
    const counts = `Texts: ${memory + model + copy}; from the memory: ${memory}; with warnings: ${warned}.`;
    const lines = reply.linesKeptAsCode;
    const named = lines.slice(0, 10).join(", ") + (lines.length > 10 ? " and others" : "");
    const kept = named && ` Some text may be code, so it is kept. Lines: ${named}.`;
    show(`${file.name} is translated. ${counts}${kept}`, true);
    $("download").focus();
  } catch (failure) {
    if (signal.aborted) return;
    $("job").hidden = true;
    throw failure;
  } finally {
    clearInterval(timer);
  }
}

async function showProgress(token, signal) {
  const { done, total } = await call(`progress/${token}`, { signal }).catch(() => ({}));
  if (total) $("progress").value = done / total;
}

function show(status, isDone) {
  $("job").hidden = false;
  $("job-status").textContent = status;
  $("progress").hidden = $("cancel").hidden = isDone;
  $("download").hidden = !isDone;
}
