// Where in an editor's text the server's findings and faults are. Each function gives a {start, end}, or nothing.

import { trail } from "./tokens.js";

/** `line` and `column` count from 1, and in code points, as Python does. */
export function atPosition(editor, line, column) {
  const lines = editor.text.split("\n").slice(0, line);
  const before = [...lines.pop()].slice(0, column - 1).join("");
  const start = lines.reduce((sum, text) => sum + text.length + 1, before.length);
  const token = editor.tokens.find((token) => token.end > start) ?? editor.tokens.at(-1);
  return token ?? { start, end: start };
}

/** The keys in a step's "spec", by their path as messages write it. */
export function rulesOf(editor, step) {
  const isChain = editor.tokens.find((token) => token.kind !== "comment")?.word === "[";
  const rules = new Map();
  for (const token of editor.tokens.filter((token) => token.kind === "key")) {
    const [index, key, ...path] = isChain ? trail(token) : [0, "spec", ...trail(token)];
    if (index === step - 1 && key === "spec" && path.length) rules.set(path.join(" > "), token);
    if (index === step - 1 && key === "operation") rules.set("", token);
  }
  return rules;
}

/** The rule that a failed step's message names, or else the step. */
export function failedRule(editor, { step, message }) {
  const rules = rulesOf(editor, step);
  return rules.get([...rules.keys()].findLast((path) => message.includes(`, at ${path}: `)) ?? "");
}

/** The parts of a document, by paths such as `lines[0].price`. */
export function partsOf(editor) {
  const name = (part, depth) => (typeof part === "number" ? `[${part}]` : (depth ? "." : "") + part.replaceAll(".", "\\."));
  return new Map(editor.tokens.filter((token) => "last" in token).map((token) => [trail(token).map(name).join(""), token]));
}
