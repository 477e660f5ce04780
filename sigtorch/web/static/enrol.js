// Enrol from files, after a look at each signature that would be stored, and whose it is.

import { post } from "./api.js";
import { counted, dropZone, field, fill, form, h, notice, submit } from "./dom.js";
import { writerInput } from "./lists.js";
import { foundMarks, sheets } from "./sheet.js";

/** What became of one writer's signatures, and the tone to say it in. */
export function enrolmentSaid(writer, results) {
  const added = results.reduce((sum, result) => sum + result.added, 0);
  const refusals = results.filter((result) => result.status !== "ok").map((result) => `${result.image}: ${result.message}`);
  const notes = [...new Set([...refusals, ...results.flatMap((result) => result.warnings)])];
  const total = results.findLast((result) => result.references)?.references;
  const nothing = total ? `${writer} already has that signature, so nothing was added.` : `Nothing was stored for ${writer}.`;
  const first = added ? `Added ${counted(added, "reference")} for ${writer}, who now has ${total}.` : nothing;
  return [[first, ...notes].join("\n"), !total ? "error" : notes.length || !added ? "warning" : "done"];
}

function offer(file, { index, flaw, ink }, number) {
  const owner = writerInput({ placeholder: "The writer named in the form" });
  const keep = h("input", { type: "checkbox", checked: !flaw, disabled: Boolean(flaw) });
  const status = notice();
  if (flaw) status.say(flaw, "warning");
  const element = h("figure.stack", {},
    ink && h("img", { src: ink.cleaned, alt: `Signature ${number} of ${file.name}` }),
    h("label.inline", {}, keep, `Store signature ${number}`),
    !flaw && field("Signed by", owner),
    status);
  return { file, index, owner, keep, status, element };
}

export function enrolView() {
  const [writer, force] = [writerInput(), h("input", { type: "checkbox" })];
  const forcing = h("label.inline", { hidden: true }, force, "Store them though they do not match");
  const [status, files] = [notice(), h("div.stack.files")];
  const hint = h("p.quiet", {}, "Each signature will show here as it would be stored: kept in black, removed in red. Nothing is stored until you press Enrol.");
  const sources = new Set();
  const offers = () => [...sources].flatMap((source) => source.offers);

  function forget(source) {
    if (source.element.contains(document.activeElement)) zone.focus();
    sources.delete(source);
    source.element.remove();
  }

  async function look(file) {
    const [own, body] = [notice(), h("div.stack")];
    const dismiss = h("button", { ariaLabel: `Take ${file.name} off the list`, onclick: () => forget(source) }, "×");
    const source = { offers: [], element: h("div.stack", {}, h("div.row.centred", {}, h("h3.clip.wide", {}, file.name), dismiss), own, body) };
    sources.add(source);
    files.append(source.element);
    own.say("Looking for signatures…", "neutral");
    source.ready = post("preview", { image: file }).then((preview) => {
      own.say(preview.message ?? "", "error");
      source.offers = preview.signatures.map((signature, at) => offer(file, signature, at + 1));
      const isCard = source.offers.length > 1;
      source.element.classList.toggle("card", isCard);
      fill(body, isCard && sheets(preview.pages, foundMarks(preview)), h("div.tiles", {}, source.offers.map((one) => one.element)));
    }, own.fail);
  }

  async function store(name, own, forced) {
    const images = [...new Set(own.map((one) => one.file))];
    const picks = own.map((one) => `${images.indexOf(one.file)}:${one.index}`);
    const results = await post("enroll", { writer: name, images, picks, force: forced });
    results.forEach((result, at) => {
      own[at].isStored = result.status === "ok";
      own[at].status.say(own[at].isStored ? `Stored for ${name}.` : result.message, own[at].isStored ? "done" : "error");
      if (own[at].isStored) Object.assign(own[at].keep, { checked: false, disabled: true });
      if (result.status === "mismatch") forcing.hidden = false;
    });
    return enrolmentSaid(name, results);
  }

  async function enrol() {
    // What is typed or dropped from here on belongs to the next enrolment.
    const [usual, forced, taken] = [writer.value.trim(), force.checked, [...sources]];
    await Promise.all(taken.map((source) => source.ready));
    const chosen = offers().filter((one) => one.keep.checked && taken.some((source) => source.offers.includes(one)));
    const byWriter = Map.groupBy(chosen, (one) => one.owner.value.trim() || usual);
    if (!chosen.length) throw new Error("Choose a file with a signature to store.");
    if (byWriter.has("")) {
      writer.focus();
      throw new Error("Name the writer, or say under each signature whose it is.");
    }
    [forcing.hidden, force.checked] = [true, false];
    status.say("Storing…", "neutral");
    const said = [];
    for (const [name, own] of byWriter) said.push(await store(name, own, forced).catch((error) => [`${name}: ${error.message}`, "error"]));
    const worst = ["error", "warning", "done"].find((tone) => said.some(([, own]) => own === tone));
    status.say(said.map(([text]) => text).join("\n"), worst);
    taken.filter(({ offers: own }) => own.some((one) => one.isStored) && !own.some((one) => one.keep.checked)).forEach(forget);
  }

  addEventListener("enrol", ({ detail }) => {
    writer.value = detail;
    addEventListener("hashchange", zone.focus, { once: true });
    location.hash = "enrol";
  });
  const zone = dropZone("Drop genuine signatures or a signature card here, five signatures if you can", (dropped) => dropped.forEach(look));
  const side = form(status, enrol, h("h1", {}, "Enrol"), zone, field("Writer", writer), forcing, h("div.row", {}, submit("Enrol")), status);
  return h("section.split", {}, h("div.panel.screen-only", {}, side), h("div.panel", {}, hint, files));
}
