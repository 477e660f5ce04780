// The queue of open cases, and the search of all of them.

import { erase, get, send } from "./api.js";
import { caseView } from "./case.js";
import { choice, counted, download, field, fill, form, h, moment, newestOnly, notice } from "./dom.js";
import { afterTyping, pagedList } from "./lists.js";

const OUTCOMES = {
  "": "Any", accept: "Accept", review: "Review", reject: "Reject",
  unsigned: "Unsigned", poor_quality: "Poor image", unreadable: "Unreadable", unknown_writer: "Unknown writer",
};
const KINDS = { search: "Search", comparison: "Comparison" };

function describe({ case: number, image, writer, signers, kind, decision, status, reviews, time }) {
  const names = signers.map((one) => one.writer ?? "(removed)").join(", ") || writer;
  const decided = reviews.at(-1)?.decision;
  return {
    title: `${number}. ${image.split(/[\\/]/).at(-1)}`,
    detail: [moment(time), names].filter(Boolean).join(" · "),
    badge: decided ? `Decided: ${decided}` : KINDS[kind] ?? OUTCOMES[decision ?? status],
    tone: decided ?? (kind === "check" && decision ? decision : "neutral"),
  };
}

/** A list of cases beside the one that is open. `fixed` holds filters that always apply. */
function browser({ title, fixed, inputs, empty, below }) {
  const [holder, status, newest] = [h("div.stack"), notice(), newestOnly()];
  const filters = () => ({ ...fixed, ...Object.fromEntries(Object.entries(inputs).map(([name, label]) => [name, label.control.value])) });
  const list = pagedList({ path: "cases", filters, id: (row) => row.case, describe, onOpen: (row) => open(row), empty });

  async function open(row, message = "", tone = "done") {
    list.current = row?.case;
    list.draw();
    status.say(message, tone);
    // The last case goes at once, so that no key can decide it in the belief that it is the next.
    fill(holder, h("p.quiet", { tabIndex: -1 }, row ? "Opening…" : "No case is open."));
    if (!document.activeElement.matches("input, select")) holder.firstChild.focus({ preventScroll: true });
    try {
      const shown = await newest(row ? get(`cases/${row.case}`) : Promise.resolve(null));
      const hadFocus = holder.contains(document.activeElement);
      if (shown) fill(holder, caseView(shown, { onDecided: (...said) => decided(row, ...said) }));
      if (hadFocus) holder.firstChild.focus({ preventScroll: innerWidth > 900 });
    } catch (error) {
      fill(holder);
      status.fail(error);
    }
  }

  async function decided(row, message, tone) {
    status.say(message, tone);
    await list.load();
    if (!fixed.open || list.current !== row.case) return;
    open(list.rows.find((other) => Number(other.case) > Number(row.case)) ?? list.rows[0], message, tone);
  }

  async function step(by) {
    const at = list.rows.findIndex((row) => row.case === list.current);
    const row = list.rows[at < 0 ? 0 : at + by] ?? ((await list.turn(by)) && list.rows.at(by > 0 ? 0 : -1));
    if (row) await open(row);
    list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  const searching = h("div.row", { oninput: afterTyping(list.restart) }, Object.values(inputs));
  inputs.search.style.flexBasis = "100%";
  fill(holder, h("p.quiet", {}, "Choose a case."));
  return h("section.split", {
    async onShown() {
      await list.load();
      if (fixed.open && !list.rows.some((row) => row.case === list.current)) open(list.rows[0]);
    },
    onKey: (key) => (key === "j" || key === "k" ? step(key === "j" ? 1 : -1) : holder.firstChild?.onKey?.(key)),
  }, h("div.panel.screen-only", {}, h("h1", {}, title), searching, list, below({ filters, list, open })), h("div.panel", {}, status, holder));
}

const searchFields = () => ({
  search: field("Search", h("input", { type: "search", placeholder: "Name, file, #case or column=value" })),
  outcome: field("Verdict", choice(OUTCOMES)),
});

export function queueView() {
  const key = (name) => h("kbd", {}, name);
  const inputs = searchFields();
  return browser({
    title: "Open cases",
    fixed: { open: true },
    inputs,
    empty: () => (inputs.search.control.value || inputs.outcome.control.value ? "No open case matches." : "Nothing is waiting."),
    below: () => h("p.quiet.keys", {}, key("J"), " ", key("K"), " next and previous case, ", key("←"), " ", key("→"), " reference, ",
      key("O"), " overlay, ", key("+"), " ", key("−"), " zoom. ", key("A"), ", ", key("R"), " or ", key("E"), " and then ", key("Enter"), " decides."),
  });
}

function housekeeping({ filters, list, open }) {
  const [status, before] = [notice(), h("input", { type: "date", required: true })];
  async function save() {
    const reply = await send("GET", "cases.csv", { ...filters(), newest_first: false });
    download(await reply.blob(), `cases-${new Date().toISOString().slice(0, 10)}.csv`);
  }
  async function purge() {
    const done = confirm(`Erase every case from before ${before.value} for good?`) && (await erase("purge", { before: before.value }));
    if (!done) return;
    await list.restart();
    open(null, `Erased ${counted(done.cases, "case")}.`);
  }
  return [
    h("div.row", {}, h("button", { onclick: () => save().catch(status.fail) }, "Save as a table")),
    h("details", {}, h("summary", {}, "Erase old cases"),
      form(status, purge, h("div.row", {}, field("First day to keep", before), h("button.reject", { type: "submit" }, "Erase")))),
    status,
  ];
}

export function casesView() {
  const day = (label) => field(label, h("input", { type: "date" }));
  const inputs = { ...searchFields(), since: day("From"), before: day("Before") };
  inputs.outcome.style.flexBasis = "100%";
  return browser({ title: "All cases", fixed: { newest_first: true }, inputs, empty: () => "No case matches.", below: housekeeping });
}
