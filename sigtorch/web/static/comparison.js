// The questioned signature beside one writer's references, with an overlay and zoom.

import { h } from "./dom.js";

const ZOOMS = [1, 1.5, 2, 3, 4];

export function comparison({ name, signer, evidence }) {
  const { references, closest } = evidence;
  const [left, right, caption] = [h("img", { src: evidence.scan, alt: "Questioned signature" }), h("img"), h("figcaption.clip")];
  const panes = [left, right].map((image) => h("div.pane", {}, image));
  let [at, layer, zoom] = [closest, null, 0];

  const layers = {
    overlay: "Overlay: questioned in orange, closest reference in blue",
    differing: "In red, the strokes that differ most",
    cleaned: "Kept in black, removed in red",
  };
  const toggle = (which) => change(at, layer === which ? null : which);
  const toggles = Object.fromEntries(
    [["overlay", ["Overlay ", h("kbd", {}, "O")]], ["differing", "Differences"], ["cleaned", "Cleaned"]]
      .filter(([which]) => evidence[which])
      .map(([which, label]) => [which, h("button", { onclick: () => toggle(which) }, label)]));
  const strip = references.map((reference, index) =>
    h("button.chosen", { onclick: () => change(index, null), title: reference.image },
      h("img", { src: reference.picture, alt: `Reference ${index + 1}` }),
      `${index === closest ? "Closest: " : ""}${reference.similarity.toFixed(1)}`));

  function change(index, which) {
    [at, layer] = [(index + references.length) % references.length, which];
    const { picture, similarity, image } = references[at];
    const title = at === closest ? "Closest reference" : `Reference ${at + 1}`;
    caption.textContent = right.alt = layers[layer] ?? `${title}, similarity ${similarity.toFixed(1)}: ${image}`;
    right.src = evidence[layer] ?? picture;
    strip.forEach((button, own) => (button.ariaPressed = String(own === at && !layer)));
    for (const [own, button] of Object.entries(toggles)) button.ariaPressed = String(own === layer);
  }

  function zoomBy(step) {
    const middle = (scroll, seen, whole) => (scroll + seen / 2) / whole;
    const [pane] = panes;
    const [x, y] = [middle(pane.scrollLeft, pane.clientWidth, pane.scrollWidth), middle(pane.scrollTop, pane.clientHeight, pane.scrollHeight)];
    zoom = Math.min(ZOOMS.length - 1, Math.max(0, zoom + step));
    element.style.setProperty("--zoom", ZOOMS[zoom]);
    for (const one of panes) one.scrollTo(x * one.scrollWidth - one.clientWidth / 2, y * one.scrollHeight - one.clientHeight / 2);
  }

  panes.forEach((pane, own) => (pane.onscroll = () => panes[1 - own].scrollTo(pane.scrollLeft, pane.scrollTop)));
  const element = h("div.stack.comparison", {},
    h("div.pair", {},
      h("figure", {}, panes[0], h("figcaption.clip", {}, `Questioned, similarity ${signer.similarity.toFixed(1)} to all references`)),
      h("figure", {}, panes[1], caption)),
    h("div.row.centred", {},
      h("div.strip.wide", { role: "group", ariaLabel: `References ${name}` }, strip),
      h("div.row.screen-only", {}, Object.values(toggles),
        h("button", { onclick: () => zoomBy(-1), ariaLabel: "Zoom out" }, "−"),
        h("button", { onclick: () => zoomBy(1), ariaLabel: "Zoom in" }, "+"))),
    evidence.notes.map((note) => h("p.quiet", {}, note)));
  element.keys = {
    arrowleft: () => change(at - 1, null),
    arrowright: () => change(at + 1, null),
    o: () => toggle("overlay"),
    "+": () => zoomBy(1),
    "=": () => zoomBy(1),
    "-": () => zoomBy(-1),
  };
  change(at, layer);
  return element;
}
