// A file before it is judged: see its pages, and pick a signature or draw a zone.

import { post } from "./api.js";
import { fill, h, notice } from "./dom.js";
import { foundMarks, sheets } from "./sheet.js";

/** Its `place` holds the chosen page and zone. The file is sent for a look at the first `show`. */
export function picker(file, onChange) {
  const status = notice();
  const view = h("div.stack");
  const page = h("input", { type: "number", min: 1, placeholder: "All", ariaLabel: "Page" });
  const where = h("span.quiet.wide");
  const whole = h("button", { onclick: () => choose(null, null) }, "Whole file");
  const element = h("div.stack.picker", {},
    h("div.row.centred.screen-only", {}, where, h("label.inline", {}, "Page", page), whole), status, view);
  let [preview, marks, turnedTo, zone, isAsked] = [null, null, null, null, false];

  function draw() {
    where.textContent = zone ? `Zone ${zone.box.join(", ")} on page ${zone.page}.` : "Click a signature, or drag a zone, to judge only that.";
    if (!preview) return;
    const options = { first: turnedTo, zone, onZone: choose, onTurn: (number) => (turnedTo = number) };
    fill(view, sheets(preview.pages, marks ?? foundMarks(preview), options));
  }

  async function look(only) {
    isAsked = true;
    status.say(`Opening ${file.name}…`, "neutral");
    try {
      preview = await post("preview", { image: file, page: only });
      status.say(preview.message ?? "", "warning");
      draw();
    } catch (error) {
      isAsked = false;
      status.fail(error);
    }
  }

  function choose(number, box) {
    if (view.contains(document.activeElement)) whole.focus({ preventScroll: true });
    page.value = number ?? "";
    zone = box && { page: number, box };
    turnedTo = number ?? turnedTo;
    element.place = { page: number, zone: box?.join(",") };
    // A file with too many pages opens one page at a time.
    if (number && !preview?.pages.some((one) => one.number === number) && !(preview?.pages.length > 1)) look(number);
    draw();
    onChange();
  }

  page.onchange = () => page.reportValidity() && choose(page.valueAsNumber || null, null);
  element.place = { page: null };
  /** With a judged case, the boxes say what became of each signature. */
  element.show = (shown) => {
    if (!isAsked) look();
    const judged = shown && !zone && shown.marks.length ? shown.marks : null;
    if (judged !== marks || !where.textContent) {
      marks = judged;
      turnedTo = shown?.verdict.page ?? turnedTo;
      draw();
    }
    return element;
  };
  return element;
}
