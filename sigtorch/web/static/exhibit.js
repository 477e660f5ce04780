// A file that is to be judged, and its verdict, which shows only while its input is unchanged.

import { judge } from "./api.js";
import { caseView } from "./case.js";
import { fill, h } from "./dom.js";
import { picker } from "./picker.js";

const numbers = new WeakMap();
let count = 0;

// Two files can have one name, so a key tells them apart by identity.
function numbered(_, value) {
  if (value instanceof File && !numbers.has(value)) numbers.set(value, ++count);
  return numbers.get(value) ?? value;
}

export class Exhibit {
  #attempt = null;

  /** `request` gives the verb and the fields that the form now asks for this exhibit. */
  constructor(file, request, onChange) {
    Object.assign(this, { file, request, onChange, picker: picker(file, onChange) });
  }

  get #input() {
    const [verb, fields] = this.request(this);
    return [verb, { ...fields, ...this.picker.place, image: this.file }];
  }

  /** The attempt at the present input, if any. It has `shown` or `error` once it ends. */
  get attempt() {
    return this.#attempt?.key === JSON.stringify(this.#input, numbered) ? this.#attempt : null;
  }

  get isDue() {
    return !this.attempt || Boolean(this.attempt.error);
  }

  async judge() {
    const input = this.#input;
    const attempt = (this.#attempt = { key: JSON.stringify(input, numbered) });
    this.onChange();
    try {
      attempt.shown = await judge(...input);
      attempt.view = caseView(attempt.shown, { withPages: false });
    } catch (error) {
      attempt.error = error;
      attempt.view = h("p.notice.error", { role: "alert" }, `${this.file.name} was not checked. ${error.message}`);
    }
    this.onChange();
  }
}

/** Where one exhibit at a time is shown. What has not changed stays in place, and keeps the focus. */
export function stage(empty) {
  const [verdict, document] = [h("div.stack"), h("div.stack")];
  const put = (holder, child) => holder.firstChild !== child && fill(holder, child);
  const element = h("div.panel", {}, verdict, document);
  element.show = (exhibit) => {
    const attempt = exhibit?.attempt;
    const waiting = exhibit ? h("h2", {}, `${exhibit.file.name}: ${attempt ? "checking…" : "not checked yet"}`) : h("p.quiet", {}, empty);
    put(verdict, attempt?.view ?? waiting);
    put(document, exhibit?.picker.show(attempt?.shown));
  };
  element.onKey = (key) => verdict.firstChild.onKey?.(key);
  element.show(null);
  return element;
}
