// Building elements. Text always goes in as text, so that it can never become markup.

import { SENTENCES } from "./checks.js";

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const explain = (warning) => SENTENCES[warning.kind] ?? warning.kind;

/** Lines as nodes, with a mark on the text of each of a line's warnings. */
export function marked(lines, warningsOfLines) {
  const nodes = new DocumentFragment();
  lines.forEach((line, number) => {
    const places = (warningsOfLines[number] ?? [])
      .map((warning) => ({ warning, start: line.indexOf(warning.text) }))
      .sort((one, other) => one.start - other.start);
    let done = 0;
    if (number) nodes.append("\n");
    for (const { warning, start } of places) {
      if (start < done || !warning.text) continue;
      nodes.append(line.slice(done, start), element("mark", { title: explain(warning) }, warning.text));
      done = start + warning.text.length;
    }
    if (done < line.length) nodes.append(line.slice(done));
  });
  return nodes;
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
