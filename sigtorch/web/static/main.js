// The sections of the page, and what they share. Each keeps its work while another is shown.

import { get, useToken } from "./api.js";
import { casesView, queueView } from "./cases.js";
import { checkView } from "./check.js";
import { compareView } from "./compare.js";
import { form, notice } from "./dom.js";
import { enrolView } from "./enrol.js";
import { writersView } from "./writers.js";

const [reviewer, waiting, unlock] = ["reviewer", "waiting", "unlock"].map((id) => document.getElementById(id));
const views = {
  check: checkView(),
  queue: queueView(),
  cases: casesView(),
  writers: writersView(),
  enrol: enrolView(),
  compare: compareView(),
};
const current = () => (Object.hasOwn(views, location.hash.slice(1)) ? location.hash.slice(1) : "check");

async function readDesk() {
  const desk = await get("desk");
  Object.assign(waiting, { textContent: desk.open_cases.toLocaleString("en"), hidden: !desk.open_cases });
  if (desk.reviewer !== null) Object.assign(reviewer, { value: desk.reviewer, readOnly: true, placeholder: "Not signed on" });
}

// The count is only a hint, and each section reports its own failures.
const refreshDesk = () => readDesk().catch(() => {});

function show() {
  for (const [name, view] of Object.entries(views)) {
    view.hidden = name !== current();
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = view.hidden ? null : "page";
  }
  views[current()].onShown?.();
  refreshDesk();
}

async function tryToken() {
  useToken(unlock.querySelector("input").value);
  await readDesk().catch((error) => Promise.reject(error.status === 401 ? new Error("That is not the token.") : error));
  unlock.hidden = true;
  show();
  document.querySelector("nav [aria-current]").focus();
}

const refusal = notice();
unlock.append(form(refusal, tryToken, ...unlock.children, refusal));
for (const [id, view] of Object.entries(views)) {
  view.dataset.view = id;
  document.querySelector("main").append(view);
}

reviewer.value = sessionStorage.getItem("reviewer") ?? "";
reviewer.oninput = () => sessionStorage.setItem("reviewer", reviewer.value);
addEventListener("hashchange", show);
// A click on the section that is already shown brings it up to date.
document.querySelector("nav").addEventListener("click", ({ target }) => target.closest("[aria-current]") && show());
addEventListener("recorded", refreshDesk);
addEventListener("locked", () => {
  unlock.hidden = false;
  unlock.querySelector("input").focus();
});
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  if (views[current()].onKey?.(event.key.toLowerCase())) event.preventDefault();
});
// A file that misses its drop zone would otherwise take the page's place.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
show();
