// A real textarea, so that undo, selection and screen readers work, over a coloured copy of its text.

import { element } from "./dom.js";
import { tokenize } from "./tokens.js";

const LONGEST_COLOURED = 50_000; // characters; painting more would slow typing down

export class Editor {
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

  /** Replace the text in a way that can be undone. */
  retype(text) {
    this.area.focus();
    this.area.select();
    document.execCommand("insertText", false, text);
    this.reveal({ start: 0, end: 0 });
  }

  /** Show these marks, each a {start, kind}, in place of the old ones. */
  mark(marks) {
    const kinds = new Map(marks.map(({ start, kind }) => [start, kind]));
    for (const [start, span] of this.spans) {
      if (kinds.has(start)) span.dataset.mark = kinds.get(start);
      else delete span.dataset.mark;
    }
  }

  reveal({ start, end }) {
    this.area.setSelectionRange(start, end);
    this.area.focus({ preventScroll: true });
    this.spans.get(start)?.scrollIntoView({ block: "nearest" });
  }

  #read() {
    const text = this.text;
    const isPlain = text.length > LONGEST_COLOURED;
    this.frame.classList.toggle("plain", isPlain);
    this.tokens = isPlain ? [] : tokenize(text);
    this.spans = new Map();
    const lines = document.createDocumentFragment();
    let line = lines.appendChild(element("div"));
    const write = (piece, className) =>
      piece.split("\n").map((part, index) => {
        if (index) line = lines.appendChild(element("div"));
        return line.appendChild(className ? element("span", { className }, part) : new Text(part));
      });
    let done = 0;
    for (const { kind, word, start, end } of this.tokens) {
      write(text.slice(done, start));
      this.spans.set(start, write(word, kind)[0]);
      done = end;
    }
    if (!isPlain) write(text.slice(done));
    this.code.replaceChildren(lines);
  }

  #keepIndent(event) {
    if (event.key !== "Enter" || event.isComposing || this.area.readOnly) return;
    const before = this.text.slice(0, this.area.selectionStart);
    const line = before.slice(before.lastIndexOf("\n") + 1);
    event.preventDefault();
    document.execCommand("insertText", false, "\n" + line.match(/^[ \t]*/)[0] + (/[[{]$/.test(line.trimEnd()) ? "  " : ""));
  }
}
