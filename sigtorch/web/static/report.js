// Save or print a case's report. With a case number, an examiner or notes, it is an examiner's.

import { send } from "./api.js";
import { download, field, h, notice } from "./dom.js";

function print(html) {
  document.querySelector("iframe.printing")?.remove();
  // No script runs in it. With an origin of its own, this page could not print it.
  const frame = h("iframe.printing.screen-only", { title: "Report", sandbox: "allow-same-origin allow-modals", srcdoc: html, tabIndex: -1 });
  frame.onload = () => frame.contentWindow.print();
  document.body.append(frame);
}

export function reportForm(shown, isOpen) {
  const status = notice();
  const [number, examiner, notes] = [h("input"), h("input"), h("textarea", { rows: 2 })];
  const button = (label, use) => {
    const onclick = async () => {
      status.say("");
      const heading = { case_number: number.value, examiner: examiner.value, notes: notes.value };
      await send("POST", `cases/${shown.verdict.case}/report`, heading).then(use).catch(status.fail);
    };
    return h("button", { onclick }, label);
  };
  return h("div.stack.screen-only", {},
    h("details", { open: isOpen }, h("summary", {}, "For an examiner's report"),
      h("div.stack", {}, h("div.row", {}, field("Case number", number), field("Examiner", examiner)), field("Notes", notes))),
    h("div.row", {},
      button("Save report", async (reply) => download(await reply.blob(), shown.report_name)),
      button("Print report", async (reply) => print(await reply.text()))),
    status);
}
