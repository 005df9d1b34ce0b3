// Drawing a row for each file, and the place to drop more.

import { $, counted, element, fill, nameLines, set } from "./elements.js";
import { fileLimit, isAtWork } from "./files.js";
import { state } from "./state.js";

export function drawFiles() {
  const { jobs, settings, isDragging } = state;
  for (const row of [...$("files").children]) {
    if (!jobs.some((job) => job.id === row.id)) row.remove();
  }
  for (const job of jobs.toReversed()) drawRow($(job.id) ?? addRow(job), job);
  $("drop").classList.toggle("dragging", isDragging);
  if (!settings) return;
  const endings = settings.supportedFilesFormat;
  set($("formats"), { textContent: `Each may have up to ${fileLimit()}: ${endings.join(" ")}` });
  set($("file"), { accept: endings.join(",") });
}

function addRow({ id }) {
  const row = Object.assign($("file-row").content.firstElementChild.cloneNode(true), { id });
  $("files").prepend(row);
  $("files").scrollTop = 0;
  return row;
}

function drawRow(row, job) {
  const { name, phase, share } = job;
  const [sentence, progress] = row.querySelectorAll("p, progress");
  const problem = problemOf(job);
  const message = problem || newsOf(job);
  // A name that is written from the right must not turn the sentence around.
  const around = message.includes(name) ? message.split(name) : ["", `: ${message}`];
  fill(sentence, [message], () => [
    around[0],
    element("bdi", { dir: "ltr" }, name),
    around.slice(1).join(name),
  ]);
  set(sentence, { className: problem ? "bad" : "" });

  set(progress, { hidden: phase !== "running" });
  if (share) set(progress, { value: share });
  else progress.removeAttribute("value");

  const button = (kind) => row.querySelector(`[name=${kind}]`);
  const hasResult = phase === "done" && textsIn(job.reply) > 0;
  const again = phase !== "gone" ? "Try again" : job.file ? "Translate again" : "Choose it again";
  set(button("download"), { hidden: !hasResult });
  set(button("report"), { hidden: !hasResult });
  set(button("again"), { hidden: phase !== "gone" && phase !== "failed", textContent: again });
  set(button("cancel"), { hidden: !isAtWork(job) });
  set(button("close"), { hidden: isAtWork(job) });
}

function problemOf(job) {
  if (job.phase === "gone") {
    const time = state.settings ? counted(state.settings.downloadMinutes, "minute") : "a while";
    return `The translation of ${job.name} is gone. The server keeps one for ${time}, and not past a restart.`;
  }
  if (isAtWork(job)) return state.outage;
  if (job.phase === "failed") return state.outage || job.message;
  return job.phase === "done" ? job.isUnreachable && state.outage : job.message;
}

function newsOf({ name, phase, targetName, reply }) {
  if (phase === "waiting")
    return `${name} waits for ${state.access === "open" ? "its turn" : "the API key"}.`;
  if (phase === "running") return `Translating ${name} into ${targetName}…`;
  const { counts, linesKeptAsCode: kept } = reply;
  const code = kept.length ? ` Some text may be code, so it is kept: ${nameLines(kept)}.` : "";
  if (!textsIn(reply)) return `${name} has nothing to translate.${code}`;
  const parts = [counted(textsIn(reply), "text")];
  if (counts.memory) parts.push(`${counts.memory.toLocaleString("en")} from the memory`);
  if (counts.warned) parts.push(`${counts.warned.toLocaleString("en")} with warnings`);
  return `${name} is translated into ${targetName}: ${parts.join(", ")}.${code}`;
}

const textsIn = ({ counts }) => counts.memory + counts.model + counts.copy;
