// The two menus of languages.

import { $ } from "./marking.js";

let served = [];
let detected = null; // the code that the server found, while the source is "auto"

const find = (code) => served.find((each) => each.code === code);
const source = () => ($("source").value === "auto" ? detected : $("source").value);

export const chosen = () => ({ source: $("source").value, target: $("target").value });

export function offer(languages, defaults) {
  served = languages;
  const sources = served.filter((each) => each.targets.length);
  $("source").replaceChildren(...sources.map((each) => new Option(each.name, each.code)));
  if (sources.length > 1) $("source").add(new Option("", "auto"), 0);
  $("source").value = defaults.source.code;
  update(defaults.target.code);
}

/** List the targets that the source has. The wanted one is chosen if it is among them. */
export function update(wanted = $("target").value) {
  const targets = find($("source").value)?.targets ?? served.flatMap((each) => each.targets);
  const codes = [...new Set(targets)];
  $("target").replaceChildren(...codes.map((code) => new Option(find(code).name, code)));
  if (codes.includes(wanted)) $("target").value = wanted;
  showDetected(null);
}

export function showDetected(code) {
  detected = code;
  const auto = $("source").querySelector('[value="auto"]');
  if (auto) auto.text = code ? `${find(code).name} (detected)` : "Detect the language";
  $("swap").disabled = !find($("target").value).targets.includes(source());
  $("swap").title = $("swap").disabled ? "The other direction is not served" : "Swap the languages";
  $("input").lang = $("marks").lang = source() ?? "";
  $("output").lang = $("target").value;
}

export function swap() {
  const oldSource = source();
  $("source").value = $("target").value;
  update(oldSource);
}
