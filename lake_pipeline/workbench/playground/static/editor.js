// A real textarea, so that undo, selection and screen readers work, over a coloured copy of its text.

import { element } from "./dom.js";
import { tokenize } from "./tokens.js";

const LONGEST_COLOURED = 50_000; // characters; painting more would slow typing down

export class Editor {
  #lines = []; // as painted: each a list of {text, kind, start}

  constructor(area) {
    this.area = area;
    this.frame = area.parentElement;
    this.code = area.previousElementSibling;
    // A browser's spelling check may send the text to its maker.
    Object.assign(area, { spellcheck: false, autocomplete: "off", autocapitalize: "off" });
    area.addEventListener("input", () => this.#read());
    area.addEventListener("keydown", (event) => this.#keepIndent(event));
    this.#read();
  }

  get text() {
    return this.area.value;
  }

  set text(text) {
    if (text === this.text) return;
    this.area.value = text;
    this.#read();
  }

  /** Show these marks, each a {start, kind}, in place of the old ones. */
  mark(marks) {
    for (const span of this.code.querySelectorAll("[data-mark]")) delete span.dataset.mark;
    for (const { start, kind } of marks) this.#spanAt(start)?.setAttribute("data-mark", kind);
  }

  reveal({ start, end }) {
    this.area.setSelectionRange(start, end);
    this.area.focus({ preventScroll: true });
    this.#spanAt(start)?.scrollIntoView({ block: "nearest" });
  }

  #spanAt(start) {
    const row = this.#lines.findIndex((line) => line.some((piece) => piece.kind && piece.start === start));
    const column = this.#lines[row]?.findIndex((piece) => piece.kind && piece.start === start);
    return this.code.children[row]?.childNodes[column];
  }

  #read() {
    const isPlain = this.text.length > LONGEST_COLOURED;
    this.frame.classList.toggle("plain", isPlain);
    this.tokens = isPlain ? [] : tokenize(this.text);
    this.#paint(isPlain ? [] : splitLines(this.text, this.tokens));
  }

  /** Replaces only the lines between the first and the last that changed. */
  #paint(lines) {
    const old = this.#lines;
    const shared = Math.min(old.length, lines.length);
    let head = 0, tail = 0;
    while (head < shared && lookAlike(old[head], lines[head])) head++;
    while (head + tail < shared && lookAlike(old.at(-1 - tail), lines.at(-1 - tail))) tail++;
    const rows = [...this.code.children];
    rows.slice(head, old.length - tail).forEach((row) => row.remove());
    for (const line of lines.slice(head, lines.length - tail)) {
      const pieces = line.map(({ text, kind }) => (kind ? element("span", { className: kind }, text) : text));
      this.code.insertBefore(element("div", {}, ...pieces), rows[old.length - tail] ?? null);
    }
    this.#lines = lines;
  }

  #keepIndent(event) {
    if (event.key !== "Enter" || event.isComposing || this.area.readOnly) return;
    const before = this.text.slice(0, this.area.selectionStart);
    const line = before.slice(before.lastIndexOf("\n") + 1);
    const indent = line.match(/^[ \t]*/)[0] + (/[[{]$/.test(line.trimEnd()) ? "  " : "");
    if (document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault(); // this way it can be undone
  }
}

function splitLines(text, tokens) {
  const lines = [[]];
  const add = (start, end, kind) =>
    text.slice(start, end).split("\n").forEach((part, index) => {
      if (index) lines.push([]);
      if (part) lines.at(-1).push({ text: part, kind, start });
    });
  let done = 0;
  for (const { start, end, kind } of tokens) {
    add(done, start);
    add(start, end, kind);
    done = end;
  }
  add(done, text.length);
  return lines;
}

function lookAlike(one, other) {
  return one.length === other.length && one.every(({ text, kind }, index) => text === other[index].text && kind === other[index].kind);
}
