// A document's pages, with a box on each signature.

import { h } from "./dom.js";

const SMALLEST_ZONE = 8; // screen pixels: less is a click

function place(element, [x, y, width, height], [across, down]) {
  const share = (part, whole) => `${(100 * part) / whole}%`;
  Object.assign(element.style, { left: share(x, across), top: share(y, down), width: share(width, across), height: share(height, down) });
  return element;
}

function letDraw(sheet, page, onZone) {
  const at = (event) => {
    const { left, top, width, height } = sheet.getBoundingClientRect();
    const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
    return shares.map((share, axis) => Math.round(Math.min(1, Math.max(0, share)) * page.frame[axis]));
  };
  sheet.classList.add("drawable");
  sheet.onpointerdown = (down) => {
    if (down.button) return;
    const [x, y] = at(down);
    const drawn = h("div.mark.chosen");
    let box = null;
    sheet.onpointermove = (move) => {
      if (!move.buttons || Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < SMALLEST_ZONE) return;
      const [toX, toY] = at(move);
      box = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
      sheet.setPointerCapture(move.pointerId);
      sheet.append(place(drawn, box, page.frame));
    };
    sheet.onpointerup = sheet.onpointercancel = (end) => {
      sheet.onpointermove = sheet.onpointerup = null;
      drawn.remove();
      if (end.type === "pointerup" && box?.[2] && box[3]) onZone(page.number, box);
    };
  };
}

/** With `onZone`, a box can be picked or a zone drawn. `zone` is the one that is chosen. */
export function sheets(pages, marks, { first, zone, onZone, onTurn } = {}) {
  const shown = pages.map((page) => {
    const boxes = marks.filter((mark) => mark.page === page.number).map(({ box, label, tone }) => {
      const picking = onZone ? { onclick: () => onZone(page.number, box), title: "Judge only this signature" } : {};
      return place(h(`${onZone ? "button" : "div"}.mark.${tone}`, picking, h("span.clip", {}, label)), box, page.frame);
    });
    const chosen = zone?.page === page.number && place(h("div.mark.chosen"), zone.box, page.frame);
    const sheet = h("div.sheet", {}, h("img", { src: page.picture, alt: `Page ${page.number}`, draggable: false }), boxes, chosen);
    if (onZone) letDraw(sheet, page, onZone);
    return sheet;
  });
  const tabs = pages.map(({ number }, at) => {
    const onclick = () => {
      turnTo(at);
      onTurn?.(number);
    };
    return h("button", { onclick }, `Page ${number}`);
  });
  function turnTo(chosen) {
    shown.forEach((sheet, at) => {
      sheet.hidden = at !== chosen;
      tabs[at].ariaPressed = String(at === chosen);
    });
  }
  turnTo(Math.max(0, pages.findIndex((page) => page.number === first)));
  return h("div.stack", {}, pages.length > 1 && h("div.row.screen-only", {}, tabs), shown);
}

export const foundMarks = (preview) =>
  preview.signatures.map(({ page, box }, at) => ({ page, box, label: `Signature ${at + 1}`, tone: "neutral" }));
