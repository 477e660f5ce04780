// Small builders for the page. Text always goes in as text, and never as markup.

/** An element, from a tag with optional classes such as "p.quiet". Empty children are skipped. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (tag === "button") element.type = "button";
  fill(Object.assign(element, properties), ...children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

export const field = (label, input) => h("label", {}, label, Object.assign(input, { ariaLabel: label }));
export const submit = (label) => h("button.primary", { type: "submit" }, label);
export const choice = (options) => h("select", {}, Object.entries(options).map(([value, text]) => new Option(text, value)));
export const counted = (number, thing) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const strictnessChoice = () =>
  choice({ high: "High: fewest forgeries pass", medium: "Medium", low: "Low: fewest reviews" });

/** A line of a list, which keeps its shape however long its text is. */
export function entry({ title, badge, tone = "neutral", detail, current, onclick }) {
  return h("button.entry", { title, onclick, ariaCurrent: current ? "true" : null },
    h("span.clip", {}, title),
    badge && h(`span.badge.${tone}`, {}, badge),
    detail && h("span.quiet.clip", {}, detail));
}

/** Where one form says how its own action went. */
export function notice() {
  const element = h("p.notice.screen-only", { role: "status" });
  const say = (text, tone = "done") => {
    Object.assign(element, { className: `notice screen-only ${tone}`, role: tone === "error" ? "alert" : "status" });
    element.textContent = text;
  };
  return Object.assign(element, { say, fail: (error) => say(error.message, "error") });
}

/** A form that runs once at a time. Its button is never disabled, which would drop the focus. */
export function form(status, action, ...children) {
  const element = h("form.stack", { autocomplete: "off" }, ...children);
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    status.say("");
    await action().catch(status.fail);
    element.ariaBusy = null;
  };
  return element;
}

/** Wraps promises so that only the newest one ever settles: a late reply cannot show. */
export function newestOnly() {
  let newest;
  return (promise) => {
    newest = promise;
    const ifNewest = (settle) => (value) => promise === newest && settle(value);
    return new Promise((resolve, reject) => promise.then(ifNewest(resolve), ifNewest(reject)));
  };
}

export function dropZone(label, onFiles, multiple = true) {
  const input = h("input", { type: "file", multiple, title: "" });
  const zone = h("label.drop", {}, label, input);
  input.onchange = () => {
    if (input.files.length) onFiles([...input.files]);
    input.value = "";
  };
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (event.dataTransfer.files.length) onFiles([...event.dataTransfer.files]);
  };
  return Object.assign(zone, { focus: () => input.focus() });
}

export function download(blob, name) {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
