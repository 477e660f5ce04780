// The enrolled writers, and one writer's references.

import { erase, get } from "./api.js";
import { counted, field, fill, h, moment, newestOnly, notice } from "./dom.js";
import { afterTyping, pagedList } from "./lists.js";

export function writersView() {
  const [holder, status, newest] = [h("div.stack", { tabIndex: -1 }), notice(), newestOnly()];
  const search = h("input", { type: "search" });
  const list = pagedList({
    path: "writers",
    filters: () => ({ search: search.value }),
    id: (row) => row.writer,
    describe: ({ writer, references }) => ({ title: writer, badge: counted(references, "reference") }),
    onOpen: ({ writer }) => {
      status.say("");
      open(writer);
    },
    empty: () => (search.value ? "No writer matches." : "Nobody is enrolled yet."),
  });

  async function remove(question, writer, reference) {
    const done = confirm(question) && (await erase("remove", { writer, reference }));
    if (!done) return;
    await Promise.all([list.load(), list.current === writer && open(reference && writer)]);
    status.say(done.message);
    holder.focus();
  }

  const removal = (label, ...request) => h("button.reject.screen-only", { onclick: () => remove(...request).catch(status.fail) }, label);

  function tile({ id, writer, image, page, added, scan }) {
    return h("figure.stack", {},
      h("img", { src: scan, alt: `Reference ${id}` }),
      h("figcaption", {}, `Reference ${id}: ${image}, page ${page}`, h("br"), added ? `Added ${moment(added)}` : "Added before dates were kept"),
      h("div.row", {}, removal("Remove", `Remove reference ${id} of ${writer}?`, writer, id)));
  }

  async function open(writer) {
    list.current = writer;
    list.draw();
    fill(holder, h("p.quiet", {}, writer ? "Opening…" : "Choose a writer to see their references."));
    try {
      const references = await newest(writer ? get("references", { writer }) : Promise.resolve(null));
      if (!references) return;
      const add = () => dispatchEvent(new CustomEvent("enrol", { detail: writer }));
      fill(holder,
        h("h2", {}, `${writer}: ${counted(references.length, "reference")}`),
        h("div.tiles", {}, references.map(tile)),
        h("div.row.screen-only", {},
          h("button", { onclick: add }, "Add references"),
          removal("Erase this writer", `Erase ${writer}, with their signatures and cases, for good?`, writer)));
    } catch (error) {
      fill(holder);
      status.fail(error);
    }
  }

  search.oninput = afterTyping(list.restart);
  open(null);
  return h("section.split", { onShown: () => Promise.all([list.load(), open(list.current)]) },
    h("div.panel.screen-only", {}, h("h1", {}, "Writers"), field("Search", search), list),
    h("div.panel", {}, status, holder));
}
