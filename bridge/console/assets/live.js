// Parts of a page that keep themselves current for as long as they are shown.
import { get } from "./api.js";
import { el, update } from "./dom.js";
import { button, problem } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
const pageSize = 50;

/** A failure is shown above the last good content, and an overtaken answer is dropped.
 * @template T @param {() => Promise<T>} load @param {(data: T) => Child[]} draw */
export function live(load, draw, everyMs = 1000) {
  const trouble = el("div", { role: "alert" });
  const content = el("div", { class: "stack" }, el("p", { class: "muted" }, "Loading…"));
  const node = el("div", {}, trouble, content);
  let latest = 0;

  async function refresh() {
    const turn = ++latest;
    try {
      const data = await load();
      if (turn !== latest) return;
      update(content, ...draw(data));
      update(trouble);
    } catch (error) {
      if (turn === latest) update(trouble, problem(error));
    }
    wait(turn);
  }

  /** @param {number} turn */
  function wait(turn) {
    setTimeout(() => {
      if (turn !== latest || !node.isConnected) return;
      if (document.hidden) wait(turn);
      else refresh();
    }, everyMs);
  }

  refresh();
  return { node, refresh };
}

/** A live list that holds one page at a time.
 * @template T @param {string} path @param {"before" | "after"} cursorName @param {(page: T) => Child[]} draw
 * @param {() => import("./api.js").Query} filters */
export function paged(path, cursorName, draw, filters = () => ({})) {
  /** @type {string[]} */
  let cursors = [];
  /** @type {string | undefined} */
  let next;
  const [backLabel, onLabel] = cursorName === "before" ? ["Newer", "Older"] : ["Previous", "Next"];
  const back = button(backLabel, () => show(cursors.slice(0, -1)));
  const on = button(onLabel, () => next && show([...cursors, next]));
  const pager = el("div", { class: "buttons pager", hidden: "" }, back, on);
  const list = live(
    () => get(path, { ...filters(), limit: pageSize, [cursorName]: cursors.at(-1) }),
    (page) => {
      next = page.next;
      back.disabled = cursors.length === 0;
      on.disabled = !next;
      pager.hidden = back.disabled && on.disabled;
      return draw(page);
    },
  );

  /** @param {string[]} trail */
  function show(trail) {
    cursors = trail;
    next = undefined;
    return list.refresh();
  }

  list.node.append(pager);
  return { node: list.node, restart: () => show([]) };
}
