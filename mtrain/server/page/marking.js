// Marking words in a text: those of a warning, the least sure ones, and those that differ.

import { SENTENCES } from "./checks.js";
import { element } from "./elements.js";

export const explain = (warning) => SENTENCES[warning.kind] ?? warning.kind;

/** A low quality is about the whole line. It has no words to mark, and the grade says it. */
export const warningsOf = (line) => line.warnings.filter(({ kind }) => kind !== "low_quality");

/** Lines as one node. Each has a `text`, `warnings` and `unsureWords`. */
export function marked(lines) {
  const nodes = new DocumentFragment();
  lines.forEach((line, number) => nodes.append(number ? "\n" : "", ...withWarnings(line)));
  nodes.normalize();
  return nodes;
}

function* withWarnings(line) {
  const between = (start, end) => withUnsure(line.text.slice(start, end), line.unsureWords);
  const places = warningsOf(line)
    .map((warning) => ({ warning, start: line.text.indexOf(warning.text) }))
    .sort((one, other) => one.start - other.start);
  let done = 0;
  for (const { warning, start } of places) {
    if (start < done || !warning.text) continue;
    yield* between(done, start);
    done = start + warning.text.length;
    yield element("mark", { title: explain(warning) }, ...between(start, done));
  }
  yield* between(done);
}

const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;

/** Where a script has blanks, only a whole word is marked. */
function withUnsure(text, words) {
  if (!words.length) return [text];
  const patterns = words.map((word) => {
    const plain = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return UNSPACED.test(word)
      ? `${plain}\\p{M}*`
      : `(?<![\\p{L}\\p{M}])${plain}(?![\\p{L}\\p{M}])`;
  });
  const parts = text.split(new RegExp(`(${patterns.join("|")})`, "u"));
  return parts.map((part, n) => (n % 2 ? element("span", { className: "unsure" }, part) : part));
}

const MAX_WORDS = 1000; // comparing takes the square of this
const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

/** The old text as nodes, with the words that were removed and added to make the new one. */
export function differences(oldText, newText) {
  const [old, fresh] = [oldText, newText].map((x) =>
    Array.from(WORDS.segment(x), (word) => word.segment),
  );
  if (Math.max(old.length, fresh.length) > MAX_WORDS) return [oldText];
  // shared[i][j] counts the longest common subsequence of old from i on and fresh from j on.
  const shared = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      const skipping = Math.max(shared[i + 1][j], shared[i][j + 1]);
      shared[i][j] = old[i] === fresh[j] ? shared[i + 1][j + 1] + 1 : skipping;
    }
  }
  const nodes = [];
  for (let i = 0, j = 0; i < old.length || j < fresh.length;) {
    if (old[i] === fresh[j]) {
      nodes.push(old[i++]);
      j++;
    } else if (i < old.length && shared[i + 1][j] === shared[i][j]) {
      nodes.push(element("del", {}, old[i++]));
    } else {
      nodes.push(element("ins", {}, fresh[j++]));
    }
  }
  return nodes;
}
