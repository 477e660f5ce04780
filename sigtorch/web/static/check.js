// Check one file or many, each against its own claim.

import { choice, dropZone, entry, field, form, h, notice, strictnessChoice, submit } from "./dom.js";
import { Exhibit, stage } from "./exhibit.js";
import { refill, writerInput } from "./lists.js";

const AT_ONCE = 2;
const COUNTED = { accept: "accepted", review: "to review", reject: "rejected", null: "not judged" };

function request({ claim: { mode, names, need, strictness } }) {
  if (mode === "search") return ["identify", { strictness }];
  return ["verify", mode === "rule" ? { signers: names, need, strictness } : { writer: names, strictness }];
}

function describe({ file, claim: { mode, names, need }, attempt }) {
  const detail = mode === "search" ? "Search all writers" : mode === "rule" ? `${need || "?"} of ${names}` : names || "No writer yet";
  const badge = attempt && (attempt.error ? "Failed" : attempt.shown?.headline.split(":")[0] ?? "Checking…");
  return { title: file.name, detail, badge, tone: attempt?.error ? "error" : attempt?.shown?.tone };
}

export function checkView() {
  const inputs = {
    mode: choice({ writer: "One writer", rule: "Several signers", search: "Unknown: search all writers" }),
    names: writerInput(),
    need: h("input", { type: "number", min: 1, max: 20 }),
    strictness: strictnessChoice(),
  };
  const [namesField, needField] = [field("Writer", inputs.names), field("Signers needed", inputs.need)];
  const [list, summary, status] = [h("ul.list"), h("p.quiet.summary"), notice()];
  const shown = stage("Choose a cheque, a form or a photo. Its pages and signatures will show here.");
  const [check, clear] = [submit("Check"), h("button", { onclick: () => drop(exhibits) }, "Clear list")];
  const typed = () => Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value]));
  const waiting = new Set();
  let [exhibits, selected, running] = [[], null, 0];

  function draw() {
    const { mode } = typed();
    [namesField.hidden, needField.hidden] = [mode === "search", mode !== "rule"];
    namesField.firstChild.data = inputs.names.ariaLabel = mode === "rule" ? "Signers, joined by |" : "Writer";
    refill(list, exhibits.map((one) => [
      entry({ ...describe(one), current: one === selected, onclick: () => select(one) }),
      h("button", { ariaLabel: `Take ${one.file.name} off the list`, onclick: () => drop([one]) }, "×"),
    ]));
    const due = exhibits.filter((one) => one.isDue).length;
    const verdicts = exhibits.map((one) => one.attempt?.shown?.verdict).filter((verdict) => verdict?.kind === "check");
    const counts = Object.entries(COUNTED).map(([key, words]) => `${verdicts.filter((one) => String(one.decision) === key).length} ${words}`);
    summary.textContent = verdicts.length > 1 ? `${counts.join(", ")}.` : "";
    check.textContent = due > 1 ? `Check ${due} files` : "Check";
    clear.hidden = list.hidden = !exhibits.length;
    shown.show(selected);
  }

  function select(exhibit) {
    selected = exhibit;
    for (const [name, input] of Object.entries(inputs)) input.value = exhibit?.claim[name] ?? input.value;
    draw();
  }

  function add(files) {
    const added = files.map((file) => Object.assign(new Exhibit(file, request, draw), { claim: typed() }));
    exhibits = [...exhibits, ...added];
    status.say("");
    select(selected && !selected.isSettled ? selected : added[0]);
  }

  function drop(gone) {
    exhibits = exhibits.filter((one) => !gone.includes(one));
    select(exhibits.includes(selected) ? selected : exhibits[0]);
    if (!exhibits.length) zone.focus();
  }

  // As in a spreadsheet, a claim fills down, to the files that have none of their own yet.
  function edit() {
    const below = exhibits.slice(exhibits.indexOf(selected) + 1).filter((one) => !one.isSettled);
    for (const one of selected ? [selected, ...below] : []) one.claim = typed();
    if (selected) selected.isSettled = true;
    draw();
  }

  async function work() {
    running++;
    for (const one of waiting) {
      waiting.delete(one);
      if (one.isDue && exhibits.includes(one)) await one.judge();
    }
    running--;
  }

  async function checkAll() {
    if (!exhibits.length) throw new Error("Choose a file first.");
    const unnamed = exhibits.find(({ claim }) => claim.mode !== "search" && !claim.names.trim());
    if (unnamed) {
      select(unnamed);
      inputs.names.focus();
      throw new Error(`Say who should have signed ${unnamed.file.name}, or choose to search all writers.`);
    }
    for (const one of exhibits) waiting.add(Object.assign(one, { isSettled: true }));
    for (let free = AT_ONCE - running; free > 0; free--) work();
  }

  const zone = dropZone("Drop scans, photos or PDFs here, or choose them", add);
  const claim = h("div.stack", { oninput: edit }, field("Signed by", inputs.mode), namesField, needField, field("Strictness", inputs.strictness));
  const side = form(status, checkAll, h("h1", {}, "Check signatures"), zone, list, claim, h("div.row", {}, check, clear), status, summary);
  draw();
  return h("section.split", { onKey: shown.onKey }, h("div.panel.screen-only", {}, side), shown);
}
