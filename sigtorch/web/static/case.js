// One case: its verdict under the name of its own input, its evidence, and what can be done with it.

import { comparison } from "./comparison.js";
import { decisions } from "./decision.js";
import { h, moment } from "./dom.js";
import { reportForm } from "./report.js";
import { sheets } from "./sheet.js";

function facts({ verdict, isEarlier, candidates }) {
  const columns = Object.entries(verdict.extra).filter(([, value]) => value).map(([header, value]) => `${header}: ${value}`);
  const others = candidates?.slice(verdict.writer ? 1 : 0).map(({ writer }) => writer) ?? [];
  return [
    h("p.quiet", {}, [`Case ${verdict.case}`, moment(verdict.time), `strictness ${verdict.strictness}`, ...columns].join(" · ")),
    isEarlier && h("p.notice.warning", {}, "This very file and claim were checked before. This is the verdict that was recorded then."),
    others.length > 0 && h("p.quiet", {}, `Next nearest: ${others.join(", ")}`),
  ];
}

/** `withPages` is false where the document is already on the screen. */
export function caseView(shown, { withPages = true, onDecided } = {}) {
  const { verdict } = shown;
  const parts = [];
  const findings = shown.findings.map((finding) => {
    const { name, headline, meaning, signer, evidence } = finding;
    const compared = evidence && comparison(finding);
    if (compared) parts.push(compared);
    const heading = verdict.need && h("div.row.centred.signer", {},
      h("h3", {}, name), h(`span.badge.${signer.decision ?? "neutral"}`, {}, headline), h("span.quiet", {}, meaning));
    return [heading, compared];
  });
  const deciding = verdict.kind !== "comparison" && decisions(shown, onDecided);
  if (deciding) parts.push(deciding);
  const similarity = verdict.similarity === null || verdict.need ? "" : `, similarity ${verdict.similarity.toFixed(1)}`;

  const element = h("article.stack", { tabIndex: -1 },
    h("div", {}, h("h2", {}, `${verdict.image}, ${shown.claim}`), facts(shown)),
    h(`p.verdict.outcome.${shown.tone}`, { role: "status" }, h("b", {}, `${shown.headline}${similarity}.`), ` ${shown.meaning}`),
    findings,
    verdict.kind === "comparison" && shown.findings[0].likelihood && h("p", {}, shown.findings[0].likelihood,
      " H1 is that the writer of the known signatures made it, and H2 that somebody imitated them."),
    deciding,
    withPages && sheets(shown.pages, shown.marks, { first: verdict.page }),
    reportForm(shown, verdict.kind === "comparison"));
  element.onKey = (key) => {
    const actions = parts.map((part) => part.keys[key]).filter(Boolean);
    for (const action of actions) action();
    return actions.length > 0;
  };
  return element;
}
