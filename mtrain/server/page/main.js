// What happens when the user types, clicks, or drops a file.

import { cancelFile, translateFile } from "./files.js";
import * as languages from "./languages.js";
import { $ } from "./marking.js";
import { showNothing, showResult } from "./results.js";
import { call, postJson, useKey } from "./server.js";

const ALTERNATIVES = 3;
const SHORT_LINE = 300; // characters; a longer text gets no alternatives

let settings = null;
let request = null; // the newest one; all older ones are aborted
let timer = null;
let again = start; // what "Try again" and a new key repeat

/** Do something that calls the server, and show its failure. */
async function attempt(action) {
  try {
    await action();
  } catch (failure) {
    again = action;
    $("error").textContent = failure.message;
    $("failure").hidden = false;
    if (failure.status === 403 && settings?.keyRequired) askForKey();
  }
}

function repeat() {
  $("failure").hidden = true;
  attempt(again);
}

function askForKey() {
  $("key-form").hidden = false;
  $("key").select();
  $("key").focus();
}

async function start() {
  const [own, served] = await Promise.all([call("frontend/settings"), call("languages")]);
  settings = own;
  languages.offer(served, settings.language);
  $("file").accept = settings.supportedFilesFormat.join(",");
  $("formats").textContent = settings.supportedFilesFormat.join(" ");
  again = translate;
  if (settings.keyRequired) askForKey();
  else changed(0);
}

/** The text or a language has changed, so what is on its way is out of date. */
function changed(delay) {
  const text = $("input").value;
  request?.abort();
  clearTimeout(timer);
  $("marks").textContent = text;
  $("clear").disabled = !text;
  if (!settings) return;
  $("count").textContent = text && `${text.length.toLocaleString()} / ${settings.charLimit.toLocaleString()}`;
  $("failure").hidden = true;
  setBusy(Boolean(text.trim()));
  timer = setTimeout(attempt, text.trim() ? delay : 0, translate);
}

async function translate() {
  const text = $("input").value;
  request?.abort();
  if (!text.trim()) return showNothing();
  const { signal } = (request = new AbortController());
  const q = text.trimEnd().split("\n");
  const alternatives = q.length === 1 && text.length <= SHORT_LINE ? ALTERNATIVES : 0;
  setBusy(true);
  try {
    const fields = { q, alternatives, review: true, ...languages.chosen() };
    const reply = await postJson("translate", fields, signal);
    if (signal.aborted) return;
    setBusy(false);
    languages.showDetected(reply.detectedLanguage?.[0].language);
    showResult(text.split("\n"), reply);
  } catch (failure) {
    if (signal.aborted) return;
    setBusy(false);
    showNothing();
    throw failure;
  }
}

function setBusy(isBusy) {
  $("result").ariaBusy = String(isBusy);
  $("status").textContent = isBusy ? "Translating…" : "";
  if (isBusy) $("copy").disabled = true;
}

function setText(text) {
  $("input").value = text;
  changed(0);
}

function send(files) {
  if (!files.length || !settings) return;
  const [file, ...more] = files;
  $("failure").hidden = true;
  attempt(() => {
    if (more.length) throw new Error("Drop one file at a time.");
    return translateFile(file, settings.fileLimit);
  });
}

/** Without HTTPS a page on another machine has no clipboard, so the text is selected. */
async function copy() {
  try {
    await navigator.clipboard.writeText($("output").textContent);
    $("status").textContent = "Copied";
  } catch {
    getSelection().selectAllChildren($("output"));
    $("status").textContent = "Selected. Copy it with Ctrl+C.";
  }
}

$("input").oninput = () => changed(settings?.frontendTimeout);
$("source").onchange = $("target").onchange = () => {
  languages.update();
  changed(0);
};
$("swap").onclick = () => {
  languages.swap();
  setText($("copy").disabled ? $("input").value : $("output").textContent);
};
$("clear").onclick = () => {
  setText("");
  $("input").focus();
};
$("copy").onclick = copy;
$("retry").onclick = repeat;
$("key-form").onsubmit = (event) => {
  event.preventDefault();
  useKey($("key").value);
  $("key-form").hidden = true;
  $("input").focus();
  repeat();
};

$("choose").onclick = () => $("file").click();
$("cancel").onclick = cancelFile;
$("file").onchange = () => {
  send([...$("file").files]);
  $("file").value = ""; // or the same file could not be chosen again
};
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop") send([...event.dataTransfer.files]);
  });
}

attempt(start);
