// Lists that the server pages and searches, so that their length does not matter.

import { get } from "./api.js";
import { entry, fill, h, newestOnly, notice } from "./dom.js";

const PAGE = 25;
const TYPING_PAUSE = 200; // milliseconds
let lists = 0;

export function afterTyping(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE);
  };
}

/** Replace a list's lines, and keep the focus on the line that had it. */
export function refill(list, lines) {
  const focused = [...list.querySelectorAll("button")].indexOf(document.activeElement);
  fill(list, lines.map((line) => h("li", {}, line)));
  const buttons = list.querySelectorAll("button");
  buttons[Math.min(focused, buttons.length - 1)]?.focus({ preventScroll: true });
}

/** `id` names a row, both to ask for the page after it and to mark it as `current`. */
export function pagedList({ path, filters, id, describe, onOpen, empty }) {
  const [list, status, newest] = [h("ul.list"), notice(), newestOnly()];
  const [previous, next] = [["Previous", -1], ["Next", 1]].map(([label, step]) => h("button", { onclick: () => element.turn(step) }, label));
  const pager = h("div.row", { hidden: true }, previous, next);
  const element = h("div.stack", { rows: [], current: null }, status, list, pager);
  let [cursors, hasMore] = [[], false];

  element.draw = () => refill(list, element.rows.map((row) =>
    entry({ ...describe(row), current: id(row) === element.current, onclick: () => onOpen(row) })));

  element.load = async () => {
    try {
      const rows = await newest(get(path, { ...filters(), after: cursors.at(-1), limit: PAGE + 1 }));
      if (!rows.length && cursors.length) return await element.turn(-1);
      [element.rows, hasMore] = [rows.slice(0, PAGE), rows.length > PAGE];
      status.say(rows.length ? "" : empty(), "neutral");
    } catch (error) {
      [element.rows, hasMore] = [[], false];
      status.fail(error);
    }
    [previous.ariaDisabled, next.ariaDisabled] = [String(!cursors.length), String(!hasMore)];
    pager.hidden = !(cursors.length || hasMore);
    element.draw();
  };

  /** It gives whether there was such a page. */
  element.turn = async (step) => {
    if (step > 0 ? !hasMore : !cursors.length) return false;
    cursors = step > 0 ? [...cursors, id(element.rows.at(-1))] : cursors.slice(0, -1);
    hasMore = false; // until the page has come, so that a double click turns once
    await element.load();
    list.scrollTop = 0;
    return true;
  };

  element.restart = () => {
    cursors = [];
    return element.load();
  };
  return element;
}

/** An input that suggests enrolled writers. Of ids joined by "|", it completes the last. */
export function writerInput(properties = {}) {
  const [input, names, newest] = [h("input", { autocomplete: "off", ...properties }), h("datalist", { id: `names-${++lists}` }), newestOnly()];
  input.setAttribute("list", names.id);
  input.addEventListener("input", afterTyping(async () => {
    const before = input.value.slice(0, input.value.lastIndexOf("|") + 1);
    const search = input.value.slice(before.length).trim();
    const writers = search ? await newest(get("writers", { search, limit: 8 })).catch(() => []) : [];
    fill(names, writers.map(({ writer }) => new Option("", before + writer)));
    input.after(names);
  }));
  return input;
}
