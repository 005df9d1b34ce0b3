// Building elements. Text always goes in as text, so that it can never become markup.

import { SENTENCES } from "./checks.js";

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const explain = (warning) => SENTENCES[warning.kind] ?? warning.kind;

/** Lines as nodes, with a mark on the text of each of a line's warnings, and on its unsure words. */
export function marked(lines, warningsOfLines, unsureOfLines = []) {
  const nodes = new DocumentFragment();
  lines.forEach((line, number) => {
    const places = (warningsOfLines[number] ?? [])
      .map((warning) => ({ warning, start: line.indexOf(warning.text) }))
      .sort((one, other) => one.start - other.start);
    const between = (start, end) => withUnsure(line.slice(start, end), unsureOfLines[number] ?? []);
    let done = 0;
    if (number) nodes.append("\n");
    for (const { warning, start } of places) {
      if (start < done || !warning.text) continue;
      nodes.append(...between(done, start));
      done = start + warning.text.length;
      nodes.append(element("mark", { title: explain(warning) }, ...between(start, done)));
    }
    if (done < line.length) nodes.append(...between(done));
  });
  return nodes;
}

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;

/** Where a script has blanks, only a whole word is marked. */
function withUnsure(text, words) {
  if (!words.length) return [text];
  const patterns = words.map((word) => {
    const plain = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return UNSPACED.test(word) ? plain : `(?<![\\p{L}\\p{M}])${plain}(?![\\p{L}\\p{M}])`;
  });
  const parts = text.split(new RegExp(`(${patterns.join("|")})`, "u"));
  return parts.map((part, n) => (n % 2 ? element("span", { className: "unsure" }, part) : part));
}

const MAX_WORDS = 1000; // comparing takes the square of this
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+|[^]/gu;

/** The old text as nodes, with the words that were removed and added to make the new one. */
export function differences(oldText, newText) {
  const [old, fresh] = [oldText, newText].map((text) => text.match(WORD) ?? []);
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
  for (let i = 0, j = 0; i < old.length || j < fresh.length; ) {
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
