// Which directions the server offers, and which one to take.

import { state } from "./state.js";

const find = (code) => state.languages.find((each) => each.code === code);

export const nameOf = (code) => find(code)?.name ?? code;

export function sources() {
  const codes = state.languages.filter((each) => each.targets.length).map((each) => each.code);
  return codes.length > 1 ? ["auto", ...codes] : codes;
}

export function targetsOf(source) {
  if (source === "auto") return [...new Set(state.languages.flatMap((each) => each.targets))];
  return find(source)?.targets ?? [];
}

/** A target that the source has, if there is any: a wanted one, or one of the main direction. */
export function targetFor(source, ...wanted) {
  const [main, targets] = [state.settings.language, targetsOf(source)];
  return [...wanted, main.target.code, main.source.code, ...targets].find((x) =>
    targets.includes(x),
  );
}

/** The served direction that is closest to this one. */
export function fitted({ source, target }) {
  const offered = sources();
  const served = [source, state.settings.language.source.code, ...offered].find((x) =>
    offered.includes(x),
  );
  return { source: served, target: targetFor(served, target) };
}

/** Where to go if the language that was detected can't be translated into the target. */
export function otherDirection(failure) {
  const source = failure.reply?.detectedLanguage?.language;
  return { source, target: source && targetFor(source) };
}

/** An Arabic sentence runs from the right even if it starts with a Latin name. */
export function isFromTheRight(code) {
  try {
    const locale = new Intl.Locale(code);
    return (locale.getTextInfo?.() ?? locale.textInfo)?.direction === "rtl";
  } catch {
    return false; // a model may have codes of its own
  }
}
