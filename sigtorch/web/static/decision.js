// What people have decided on a case, and the form that adds a decision.

import { get, post, recordChanged } from "./api.js";
import { field, fill, form, h, moment, notice, submit } from "./dom.js";
import { enrolmentSaid } from "./enrol.js";

const CHOICES = {
  a: { label: "Accept", decision: "accept", reason: "Matches the references" },
  r: { label: "Reject", decision: "reject", reason: "Differs from the references" },
  e: { label: "Accept and add as reference", decision: "accept", reason: "Confirmed as genuine", enroll: true },
};

/** `onDecided` gets a sentence about the decision, and its tone. */
export function decisions(shown, onDecided) {
  const { verdict } = shown;
  const path = `cases/${verdict.case}`;
  const signers = shown.findings.filter((finding) => finding.evidence && finding.signer.writer);
  const [history, learning, status] = [h("div.stack"), h("div.row.screen-only"), notice()];
  const reason = h("input", { required: true, maxLength: 2000 });
  const save = submit("");
  let chosen;

  const buttons = Object.entries(CHOICES)
    .filter(([, { enroll }]) => !enroll || (signers.length && !verdict.need))
    .map(([key, { label, decision }]) => h(`button.${decision}`, { value: key, onclick: () => choose(key) }, `${label} `, h("kbd", {}, key.toUpperCase())));

  // A rule can fail in several ways, and only the reviewer knows which one they mean.
  const suggested = (key) => (key && !verdict.need && shown.findings.some((one) => one.evidence) ? CHOICES[key].reason : "");

  function choose(key) {
    const isTyped = reason.value && reason.value !== suggested(chosen);
    const previous = buttons.find((button) => button.value === chosen);
    chosen = key;
    confirming.hidden = !key;
    for (const button of buttons) button.ariaPressed = String(button.value === key);
    if (!key) return confirming.reset(), previous?.focus();
    save.textContent = `Confirm: ${CHOICES[key].label.toLowerCase()}`;
    if (!isTyped) reason.value = suggested(key);
    reason.focus();
    reason.select();
  }

  async function learn({ name, signer }) {
    const result = await post(`${path}/enroll`, { writer: signer.writer });
    status.say(...enrolmentSaid(name, [result]));
  }

  function list() {
    fill(history, verdict.reviews.map(({ decision, reviewer, reason, time }) =>
      h(`p.verdict.${decision}`, {}, h("b", {}, `${reviewer} decided to ${decision}`), ` on ${moment(time)}: ${reason}`)));
    const isAccepted = verdict.reviews.at(-1)?.decision === "accept";
    fill(learning, isAccepted && signers.map((finding) =>
      h("button.clip", { onclick: () => learn(finding).catch(status.fail) }, `Add as a reference of ${finding.name}`)));
    learning.hidden = !learning.children.length;
  }

  async function decide() {
    const reviewer = document.getElementById("reviewer");
    if (!reviewer.value.trim() && !reviewer.readOnly) {
      reviewer.focus();
      throw new Error("Type your name under Reviewer, at the top, before you decide.");
    }
    const { decision, enroll } = CHOICES[chosen];
    const fields = { decision, enroll, reason: reason.value, reviewer: reviewer.value, after: verdict.reviews.length };
    try {
      const reply = await post(`${path}/decide`, fields);
      Object.assign(verdict, reply.case);
      const [learnt, tone] = reply.enrolment ? enrolmentSaid(verdict.writer, [reply.enrolment]) : ["", "done"];
      choose(null);
      (onDecided ?? status.say)(`You decided to ${decision} case ${verdict.case}. ${learnt}`.trim(), tone);
    } catch (error) {
      if (error.status !== 409) throw error;
      Object.assign(verdict, (await get(path)).verdict);
      choose(null);
      status.fail(error);
    }
    list();
    recordChanged();
  }

  const confirming = form(status, decide, h("div.row", {}, field("Reason", reason), save, h("button", { onclick: () => choose(null) }, "Cancel")));
  confirming.hidden = true;
  confirming.addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
  list();
  const element = h("div.stack.decisions", {}, history, h("div.stack.screen-only", {}, h("div.row", {}, buttons), confirming), status, learning);
  element.keys = Object.fromEntries(buttons.map(({ value }) => [value, () => choose(value)]));
  return element;
}
