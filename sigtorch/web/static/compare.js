// Compare a signature with known ones, without enrolling anybody.

import { dropZone, field, form, h, notice, strictnessChoice, submit } from "./dom.js";
import { Exhibit, stage } from "./exhibit.js";
import { refill } from "./lists.js";

export function compareView() {
  const [list, name, status, strictness] = [h("ul.list"), h("p.clip"), notice(), strictnessChoice()];
  const shown = stage("Choose the questioned signature and some known ones. Nobody is enrolled, but the case is recorded.");
  let [exhibit, references] = [null, []];

  function draw() {
    name.textContent = exhibit?.file.name ?? "";
    refill(list, references.map((file) => [
      h("span.entry", {}, h("span.clip", {}, file.name)),
      h("button", { ariaLabel: `Take ${file.name} off the list`, onclick: () => know(references.filter((other) => other !== file)) }, "×"),
    ]));
    shown.show(exhibit);
  }

  function know(files) {
    references = files;
    draw();
    if (!files.length) known.focus();
  }

  function question(files) {
    if (files.length > 1) return status.say("Drop one questioned file at a time.", "error");
    exhibit = new Exhibit(files[0], () => ["compare", { references, strictness: strictness.value }], draw);
    status.say("");
    draw();
  }

  async function compare() {
    if (!exhibit || !references.length) throw new Error("Choose the questioned file, and at least one known signature.");
    if (exhibit.isDue) exhibit.judge();
  }

  strictness.oninput = draw;
  const known = dropZone("Drop known signatures here, five if you can", (files) => know([...references, ...files]));
  const side = form(status, compare, h("h1", {}, "Compare"),
    dropZone("Drop the questioned signature here", question, false), name, known, list,
    field("Strictness", strictness), h("div.row", {}, submit("Compare")), status);
  return h("section.split", { onKey: shown.onKey }, h("div.panel.screen-only", {}, side), shown);
}
