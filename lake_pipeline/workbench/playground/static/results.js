// Shows a run: its output, its steps with their findings, and its faults.

import { byId, element, fill } from "./dom.js";
import { atPosition, failedRule, partsOf, rulesOf } from "./places.js";

const DIFF_KINDS = { "-": "removed", "+": "added", "@": "heading" };

export class Results {
  #chosenStep = null; // null follows the last step

  constructor(editors) {
    this.editors = editors;
  }

  forgetStep() {
    this.#chosenStep = null;
  }

  show(result) {
    const { faults, steps, diff } = result;
    this.marks = { input: [], spec: [], context: [], output: [] };
    // While the text is half typed, the last good run stays in sight, faded.
    const isStale = !steps.length && !faults.some((fault) => fault.step);
    document.body.classList.toggle("stale", isStale);
    byId("steps").inert = isStale;
    if (!isStale) this.#showSteps(steps, faults.length > 0);
    for (const pane of Object.keys(this.editors)) {
      this.#showFault(pane, faults.find((fault) => fault.pane === pane));
      this.editors[pane].mark(this.marks[pane]);
    }
    byId("difference").hidden = !diff?.length;
    byId("diff").replaceChildren(...(diff ?? []).map((line) => element("div", { className: DIFF_KINDS[line[0]] ?? "" }, line)));
    showStatus(...summary(result));
  }

  #showSteps(steps, hasFailed) {
    const last = steps.length - 1;
    const shown = Math.min(this.#chosenStep ?? last, last);
    const showOutput = (index) => {
      const notes = [(hasFailed || index < last) && index >= 0 && `after step ${index + 1}`, steps[index]?.is_cut && "only its start"];
      this.editors.output.text = steps[index]?.output ?? "";
      byId("output-note").textContent = notes.filter(Boolean).join(", ");
    };
    const cards = steps.map((step, index) => {
      const onchange = () => {
        this.#chosenStep = index < last ? index : null;
        showOutput(index);
      };
      const choice = element("input", { type: "radio", name: "step", checked: index === shown, onchange });
      const title = element("label", {}, choice, element("span", { className: "count" }, index + 1), step.operation);
      return element("div", { className: "card" }, title, element("ul", {}, ...this.#findings(step, index + 1)));
    });
    byId("steps").replaceChildren(...cards);
    showOutput(shown);
  }

  #findings({ unmatched, untaken, more }, number) {
    const rules = unmatched.length ? rulesOf(this.editors.spec, number) : null;
    const parts = untaken.length && number === 1 ? partsOf(this.editors.input) : null; // later steps read other documents
    const finding = (pane, place, name, reason) =>
      element("li", {}, element("span", { className: "reason" }, reason), this.#link(pane, place, "finding", name));
    const findings = [
      ...unmatched.map(({ path, reason }) => finding("spec", rules.get(path.join(" > ")), path.join(" > "), reason)),
      ...untaken.map((path) => finding("input", parts?.get(path), path || "the whole input", "not taken")),
    ];
    const closing = more ? `and ${more} more` : findings.length ? "" : "No findings";
    return closing ? [...findings, element("li", { className: "quiet" }, closing)] : findings;
  }

  #showFault(pane, fault) {
    const editor = this.editors[pane];
    const parts = fault ? [fault.message] : [];
    if (fault?.line) {
      const place = atPosition(editor, fault.line, fault.column);
      parts.unshift(this.#link(pane, place, "fault", `Line ${fault.line}, column ${fault.column}`), " ");
    } else if (fault?.step) {
      parts.unshift(this.#link(pane, failedRule(editor, fault), "fault", "Failed"), " ");
    }
    fill(byId(`${pane}-fault`), ...parts);
    editor.area.ariaInvalid = String(Boolean(fault));
  }

  /** Marks a place in an editor, and gives a button that goes there. */
  #link(pane, place, kind, label) {
    if (!place) return element("span", { className: "place" }, label);
    this.marks[pane].push({ start: place.start, kind });
    return element("button", { className: "place", onclick: () => this.editors[pane].reveal(place) }, label);
  }
}

export function showStatus(className, textContent) {
  Object.assign(byId("status"), { className, textContent });
}

function summary({ faults, steps, diff }) {
  if (faults.length) return ["bad", faults[0].pane === "output" ? "The run failed" : `Error in the ${faults[0].pane}`];
  const count = steps.reduce((sum, step) => sum + step.unmatched.length + step.untaken.length + step.more, 0);
  const findings = count ? `${count} finding${count > 1 ? "s" : ""}` : "No findings";
  if (diff?.length) return ["bad", `${findings} · differs from the example`];
  return [count ? "warn" : "good", diff ? `${findings} · matches the example` : findings];
}
