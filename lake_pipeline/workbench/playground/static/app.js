// Keeps what is picked and typed, and sends it to the server after each change.

import { byId, element, fill } from "./dom.js";
import { Editor } from "./editor.js";
import { Results, showStatus } from "./results.js";
import { NO_EXAMPLE, SAMPLE_ATTRIBUTES, SCRATCH } from "./scratch.js";
import { indent } from "./tokens.js";

const PAUSE_MS = 120;
const SLOW_MS = 400;
const editors = Object.fromEntries(["input", "spec", "context", "output"].map((id) => [id, new Editor(byId(id))]));
const results = new Results(editors);
const menu = await (await fetch("menu")).json();
const specs = [...menu.specs, SCRATCH];

// Edits outlive a change of example and a reload, but not the tab. A spec's edits hold for all its examples.
const saved = JSON.parse(sessionStorage.getItem("playground")) ?? { drafts: {} };
let spec, example, attributes, output;

const specKey = () => JSON.stringify([spec.name]);
const exampleKey = () => JSON.stringify([spec.name, byId("example-choice").selectedIndex]);
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const typed = () => ({ input: editors.input.text, context: editors.context.text, view: byId("view").value, attributes });

function original() {
  const { input, context, view = spec.view, attributes } = example;
  return { input, context, view: Object.hasOwn(menu.views, view) ? view : "", attributes };
}

function pickSpec(exampleIndex = 0) {
  spec = specs[byId("spec-choice").selectedIndex];
  const examples = spec.examples.length ? spec.examples : [NO_EXAMPLE];
  byId("example-choice").replaceChildren(...examples.map(({ name }) => new Option(name)));
  byId("example-choice").selectedIndex = Math.min(exampleIndex, examples.length - 1);
  fill(byId("notices"), ...spec.notices.map((notice) => element("span", {}, notice)));
  pickExample();
}

function pickExample() {
  example = spec.examples[byId("example-choice").selectedIndex] ?? NO_EXAMPLE;
  const draft = saved.drafts[exampleKey()] ?? original();
  editors.spec.text = saved.drafts[specKey()] ?? spec.text;
  editors.input.text = draft.input;
  editors.context.text = draft.context;
  editors.output.text = "";
  byId("view").value = Object.hasOwn(menu.views, draft.view) ? draft.view : "";
  attributes = draft.attributes;
  byId("attributes").replaceChildren();
  byId("steps").replaceChildren();
  results.forgetStep();
  changed();
}

function reset() {
  delete saved.drafts[specKey()];
  delete saved.drafts[exampleKey()];
  pickExample();
}

function save() {
  saved.drafts[specKey()] = editors.spec.text === spec.text ? undefined : editors.spec.text;
  saved.drafts[exampleKey()] = same(typed(), original()) ? undefined : typed();
  Object.assign(saved, { spec: spec.name, example: byId("example-choice").selectedIndex });
  byId("reset").disabled = saved.drafts[specKey()] === undefined && !saved.drafts[exampleKey()];
  try {
    sessionStorage.setItem("playground", JSON.stringify(saved));
  } catch {
    sessionStorage.clear(); // too large to keep, and an older draft would mislead
  }
}

// One run at a time; a result for text that has changed since is dropped.
let version = 0, timer, isRunning = false;

function changed() {
  const lookups = menu.views[byId("view").value];
  editors.context.frame.hidden = Boolean(lookups);
  fill(byId("lookups"), ...(lookups ?? []).map((name) => element("code", {}, `^${name}`)));
  save();
  version++;
  document.body.ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(run, PAUSE_MS);
}

async function run() {
  if (isRunning) return;
  const started = version;
  const slow = setTimeout(() => {
    showStatus("", "Running…");
    byId("copy-example").disabled = true;
  }, SLOW_MS);
  isRunning = true;
  const result = await send({
    ...typed(),
    spec: editors.spec.text,
    view: byId("view").value || null,
    attributes: { ...SAMPLE_ATTRIBUTES, ...attributes },
    expected: same(typed(), original()) ? example.expected : null,
    ordered: example.ordered,
  });
  isRunning = false;
  clearTimeout(slow);
  if (started !== version) return run();
  results.show(result);
  if (result.attributes) showAttributes(result.attributes);
  output = result.faults.length || result.steps.at(-1).is_cut ? null : result.steps.at(-1).output;
  byId("copy-example").disabled = !output;
  byId("indent").disabled = result.faults.some(({ pane }) => pane === "input" || pane === "output");
  document.body.ariaBusy = "false";
}

async function send(trial) {
  const failure = (message) => ({ faults: [{ pane: "output", message }], steps: [] });
  try {
    const response = await fetch("run", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(trial) });
    return response.ok ? await response.json() : failure(await response.text());
  } catch {
    return failure("The playground does not answer. Is it still running?");
  }
}

const attributeFields = () => [...byId("attributes").querySelectorAll("input")];

function showAttributes(names) {
  if (same(names, attributeFields().map((field) => field.name))) return;
  const fields = names.map((name) => {
    const oninput = ({ target }) => {
      attributes = { ...attributes, [name]: target.value };
      changed();
    };
    const value = attributes[name] ?? SAMPLE_ATTRIBUTES[name];
    return element("label", {}, element("code", {}, `\${${name}}`), element("input", { name, value, oninput, spellcheck: false }));
  });
  byId("attributes").replaceChildren(...fields);
}

/** Joined as text, so that the documents keep their digits. */
function asExample() {
  const { input, context, view } = typed();
  const used = attributeFields().map(({ name, value }) => [name, value]);
  const members = Object.entries({
    input,
    expected: output,
    attributes: used.length && JSON.stringify(Object.fromEntries(used)),
    context: !view && context.trim(),
    view: view && view !== spec.view && JSON.stringify(view),
  });
  return indent(`{${members.filter(([, text]) => text).map(([name, text]) => `"${name}":${text}`).join(",")}}`);
}

function copies(button, text) {
  const label = button.textContent;
  button.onclick = async () => {
    button.textContent = await navigator.clipboard.writeText(text()).then(() => "Copied", () => "Not allowed");
    setTimeout(() => (button.textContent = label), 1200);
  };
}

byId("spec-choice").append(...specs.map(({ name }) => new Option(name, name, false, name === saved.spec)));
byId("view").append(new Option("typed here", ""), ...Object.keys(menu.views).map((view) => new Option(`lookups of ${view}`, view)));
byId("view").hidden = byId("view").length === 1;
byId("spec-choice").onchange = () => pickSpec();
byId("example-choice").onchange = pickExample;
byId("reset").onclick = reset;
byId("indent").onclick = () => {
  editors.input.text = indent(editors.input.text);
  changed();
};
for (const id of ["input", "spec", "context", "view"]) byId(id).addEventListener("input", changed);
copies(byId("copy-spec"), () => editors.spec.text);
copies(byId("copy-example"), asExample);
pickSpec(saved.example);
