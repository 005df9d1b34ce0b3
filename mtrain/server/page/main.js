// Wiring. An event changes the state. After each change, the page does what the state calls for,
// and draws it. Only the draw-*.js modules change what the page shows.

import { connect, useKey } from "./connection.js";
import { drawDetails } from "./draw-details.js";
import { drawFiles } from "./draw-files.js";
import { drawPanes, followScrolling } from "./draw-panes.js";
import { chooseSource, chooseTarget, clear, redo, type, undo } from "./editing.js";
import { $ } from "./elements.js";
import { addFile, isAtWork, openResult, removeJob, repeatJob, sendWaitingFiles } from "./files.js";
import { state, subscribe, update } from "./state.js";
import { restore, save } from "./storage.js";
import { chooseAlternative, translateAgain, translateIfNeeded } from "./translating.js";
import { grantWish, wishFor } from "./wishes.js";

const HEARTBEAT_MILLISECONDS = 5000;

/** The focus moves only if the control that had it is gone, and then to one nearby. */
function draw() {
  const focused = document.activeElement;
  const row = focused.closest("#files li");
  drawPanes();
  drawDetails();
  drawFiles();
  if (focused.isConnected && !focused.closest("[hidden], [inert], .covered")) return;
  if (!row) $("input").focus({ preventScroll: true });
  else if (row.isConnected) row.querySelector("button:not([hidden])").focus();
  else $("choose").focus({ preventScroll: true });
}

async function heartbeat() {
  if (!document.hidden || !state.settings) await connect();
  if (state.request?.hasFailed && state.failure.isPassing && !state.outage) translateAgain();
  setTimeout(heartbeat, HEARTBEAT_MILLISECONDS);
}

// The text

$("input").oninput = (event) => type($("input").value, event.inputType, Boolean(event.isComposing));
$("input").addEventListener("compositionend", () =>
  type($("input").value, "insertCompositionText", false),
);
$("writing").onscroll = followScrolling;
$("source").oninput = () => chooseSource($("source").value);
$("target").oninput = () => chooseTarget($("target").value);
$("swap").onclick = (event) => event.detail > 1 || wishFor("swap"); // a double click is one
$("copy").onclick = () => wishFor("copy");
$("alternatives").oninput = (event) => chooseAlternative(Number(event.target.value));
$("undo").onclick = undo;
$("clear").onclick = () => {
  clear();
  $("input").focus();
};

// Undo and redo come from a menu or a gesture, or from the keyboard

function perform(action, event) {
  if (!action) return;
  event.preventDefault();
  action();
}

$("input").onbeforeinput = (event) =>
  perform({ historyUndo: undo, historyRedo: redo }[event.inputType], event);
addEventListener("keydown", (event) => {
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.altKey && !event.isComposing;
  if (!isShortcut || event.target === $("key")) return;
  // A Thai or Russian keyboard has no Z, so there the key's place counts.
  const key = /^[ -~]$/.test(event.key) ? `Key${event.key.toUpperCase()}` : event.code;
  perform({ KeyZ: event.shiftKey ? redo : undo, KeyY: event.ctrlKey && redo }[key], event);
});

// The server

$("retry").onclick = () => {
  translateAgain();
  connect();
};
$("key-form").onsubmit = (event) => {
  event.preventDefault();
  useKey($("key").value);
  $("key").select(); // if it is wrong, the next one replaces it
};
document.onvisibilitychange = () => document.hidden || connect();

// Files

$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  for (const file of $("file").files) addFile(file);
  $("file").value = ""; // or the same file could not be chosen again
};
$("files").onclick = ({ target, detail }) => {
  const name = target.closest("button")?.name;
  if (!name || detail > 1) return; // a second click would hit the button that has taken its place
  const job = state.jobs.find((each) => each.id === target.closest("li").id);
  if (name === "download" || name === "report") openResult(job, name);
  else if (name !== "again") removeJob(job);
  else if (job.file) repeatJob(job);
  else $("file").click(); // after a reload, the page no longer has the file
};
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    update({ isDragging: name === "dragover" });
    for (const item of name === "drop" ? event.dataTransfer.items : []) {
      if (item.kind === "file") addFile(item.getAsFile(), item.webkitGetAsEntry()?.isDirectory);
    }
  });
}
addEventListener("beforeunload", (event) => state.jobs.some(isAtWork) && event.preventDefault());

subscribe(translateIfNeeded, grantWish, sendWaitingFiles, save, draw);
restore();
if ($("input").value) type($("input").value, "insertText", false); // typed during the loading
heartbeat();
