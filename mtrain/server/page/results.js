// Showing a translation with its warnings, memory matches and alternatives.
// The page sends a list of lines, so each field of a reply is a list too.

import { $, differences, element, explain, marked } from "./marking.js";

const MAX_ITEMS = 20;
const ORIGINS = { memory: "From the translation memory", copy: "Copied as it is" };

export function showResult(sources, reply) {
  const lines = reply.translatedText;
  const origins = new Set(reply.origin.filter((_, number) => lines[number]));
  // A low quality is about the whole line, so it has no words to mark or to quote.
  const warnings = reply.warnings.map((own) => own.filter(({ kind }) => kind !== "low_quality"));
  showText(lines, warnings, reply.unsureWords);
  showQuality(reply);
  $("marks").replaceChildren(marked(sources, warnings));
  $("status").textContent = (origins.size === 1 && ORIGINS[[...origins][0]]) || "";
  list("warnings", warnings.flat().map(warningItem));
  list("matches", (reply.match ?? []).flatMap((x, n) => (x ? [matchItem(x, sources[n])] : [])));
  offer(reply.alternatives?.[0] ?? []);
}

export function showNothing() {
  showResult([$("input").value], { translatedText: [], origin: [], warnings: [] });
}

function showText(lines, warnings, unsureWords) {
  $("output").replaceChildren(marked(lines, warnings, unsureWords));
  $("copy").disabled = !$("output").textContent;
}

/** That of the weakest line. */
function showQuality({ quality = [], grade = [], warnings = [] }) {
  const rated = quality.filter((each) => each !== null);
  const lowest = Math.min(...rated);
  const notes = [];
  if (rated.length) {
    const subject = rated.length > 1 ? "The weakest line is" : "It is";
    notes.push(`${subject} probably ${grade[quality.indexOf(lowest)]}. Its expected chrF is ${Math.round(lowest)} of 100.`);
  }
  if ($("output").querySelector(".unsure")) notes.push("The model is least sure of the words with dots under them.");
  $("quality").querySelector("p").textContent = notes.join(" ");
  $("quality").classList.toggle("low", warnings.flat().some(({ kind }) => kind === "low_quality"));
  $("quality").hidden = !notes.length;
}

function list(id, items) {
  const shown = items.slice(0, MAX_ITEMS);
  if (items.length > MAX_ITEMS) shown.push([`And ${items.length - MAX_ITEMS} more`]);
  $(id).querySelector("ul").replaceChildren(...shown.map((nodes) => element("li", {}, ...nodes)));
  $(id).hidden = !items.length;
}

function warningItem(warning) {
  return [`${explain(warning)}: `, element("mark", { dir: "auto" }, warning.text)];
}

function matchItem(match, source) {
  const isSame = match.source === source.trim();
  const percent = isSame ? 100 : Math.min(99, Math.floor(100 * match.similarity));
  return [
    element("p", { className: "muted" }, `${percent}% match`),
    element("p", { dir: "auto" }, ...differences(match.source, source.trim())),
    element("p", { dir: "auto" }, element("strong", {}, match.translation)),
  ];
}

/** A chosen alternative changes places with the translation. */
function offer(alternatives) {
  const choose = ({ target }) => {
    const shown = $("output").textContent;
    showText([target.textContent], []);
    showQuality({});
    target.textContent = shown;
    $("status").textContent = "An alternative, which is not checked";
  };
  const button = (text) => element("button", { type: "button", dir: "auto", onclick: choose }, text);
  list("alternatives", alternatives.map((text) => [button(text)]));
}
