// Drawing what is known about a translation: its alternatives, warnings, quality and matches.

import { visibleResult } from "./draw-panes.js";
import { $, counted, element, fill, inLanguage, nameLines, set } from "./elements.js";
import { differences, explain, warningsOf } from "./marking.js";
import { isCurrent, linesOf } from "./state.js";

const MAX_ITEMS = 20;

export function drawDetails() {
  const result = visibleResult();
  set($("details"), { inert: !isCurrent(result) }); // nothing of an old text can be chosen
  fill($("verdict"), [result, isCurrent(result)], () =>
    isCurrent(result) ? verdict(numberedLines(result)) : [],
  );
  drawAlternatives(result);
  drawList($("warnings"), result, warningItems);
  drawList($("quality"), result, qualityItems);
  drawList($("matches"), result, matchItems);
}

/** The first translation is one of them, and their order never changes. */
function drawAlternatives(result) {
  const versions = result?.lines.find((line) => line.versions.length > 1)?.versions;
  const group = $("alternatives").lastElementChild;
  const choice = ({ text }, value) => {
    const radio = element("input", { type: "radio", name: "alternative", value });
    return element("label", {}, radio, element("span", inLanguage(result.target), text));
  };
  fill(group, [versions], () => versions?.map(choice) ?? []);
  set($("alternatives"), { hidden: !versions });
  if (versions) set(group.children[result.chosen].control, { checked: true });
}

function drawList(section, result, itemsOf) {
  const list = section.lastElementChild;
  fill(list, [result], () => {
    const items = result ? itemsOf(numberedLines(result), result) : [];
    const more = items.length > MAX_ITEMS ? [[`And ${items.length - MAX_ITEMS} more`]] : [];
    return [...items.slice(0, MAX_ITEMS), ...more].map((nodes) => element("li", {}, ...nodes));
  });
  set(section, { hidden: !list.children.length });
}

/** Those that are not blank. */
function numberedLines(result) {
  return linesOf(result)
    .map((line, n) => ({ ...line, number: n + 1 }))
    .filter((line) => line.origin);
}

const aside = (text) => element("span", { className: "muted" }, text);

/** Where some of the lines are. A text of one line needs no such note. */
const place = (some, lines) =>
  lines.length > 1 ? aside(` (${nameLines(some.map((x) => x.number))})`) : "";

function warningItems(lines) {
  const quote = (warning) => element("mark", { dir: "auto" }, warning.text);
  return lines.flatMap((line) =>
    warningsOf(line).map((x) => [`${explain(x)}: `, quote(x), place([line], lines)]),
  );
}

/** Each grade once, the lowest first. A grade is a word, a colon, and what the word means. */
function gradesOf(lines) {
  const rated = lines
    .filter((line) => line.grade)
    .sort((one, other) => one.quality - other.quality);
  return [...new Set(rated.map((line) => line.grade))].map((grade) => {
    const [word, meaning] = grade.split(": ");
    const badge = element("strong", { className: `grade ${word.replace(" ", "-")}` }, word);
    return { badge, meaning, own: lines.filter((line) => line.grade === grade) };
  });
}

/** A few words beside the translation, since the details may be off the screen. */
function verdict(lines) {
  const [lowest, ...others] = gradesOf(lines);
  const warnings = lines.flatMap(warningsOf).length;
  const quality = lowest ? [others.length ? "In part " : "Probably ", lowest.badge] : [];
  return warnings ? [...quality, lowest ? " with " : "", counted(warnings, "warning")] : quality;
}

function qualityItems(lines) {
  const score = (line) => aside(` (chrF\u00a0${Math.round(line.quality)})`);
  const items = gradesOf(lines).map(({ badge, meaning, own }) => [
    badge,
    ` ${meaning}`,
    lines.length > 1 ? place(own, lines) : score(own[0]),
  ]);
  if (!items.length && lines.some((line) => line.origin === "model")) {
    items.push(["There is no estimate for this translation."]);
  }
  if (lines.some((line) => line.unsureWords.length)) {
    items.push([aside("The model is least sure of the words with dots under them.")]);
  }
  return items;
}

function matchItems(lines, { source, detected, target }) {
  const item = ({ label, percent, text, source: stored, translation }) => [
    aside(label),
    element(
      "p",
      inLanguage(detected ?? source),
      ...(percent === 100 ? [stored] : differences(stored, text)),
    ),
    element("p", inLanguage(target), element("strong", {}, translation)),
  ];
  const matches = new Map(
    lines.flatMap((line) => line.matches).map((match) => [match.text, match]),
  );
  return [...matches.values()].map(item);
}
