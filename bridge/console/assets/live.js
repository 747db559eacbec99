// Parts of a page that keep themselves current for as long as they are shown.
import { get, Refusal } from "./api.js";
import { el, update } from "./dom.js";
import { button, problem } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */

/** A failure is shown above the last good content, and an overtaken answer is dropped. When its player has been
 * deleted, it sends the event `gone`. What is costly takes a tenth of the bridge's time at most.
 * @template T @param {() => Promise<T>} load @param {(data: T) => Child[]} draw */
export function live(load, draw, everyMs = 1000, isCostly = false) {
  const trouble = el("div", { role: "alert" });
  const content = el("div", { class: "stack" }, el("p", { class: "muted" }, "Loading…"));
  const node = el("div", {}, trouble, content);
  let latest = 0;

  async function refresh() {
    const turn = ++latest;
    const startedAt = performance.now();
    try {
      const data = await load();
      if (turn !== latest) return;
      update(content, ...draw(data));
      update(trouble);
    } catch (error) {
      if (turn !== latest) return;
      if (error instanceof Refusal && error.code === "player") node.dispatchEvent(new Event("gone", { bubbles: true }));
      update(trouble, problem(error));
    }
    wait(turn, isCostly ? Math.max(everyMs, 10 * (performance.now() - startedAt)) : everyMs);
  }

  /** @param {number} turn @param {number} pauseMs */
  function wait(turn, pauseMs) {
    setTimeout(() => {
      if (turn !== latest || !node.isConnected) return;
      if (document.hidden) wait(turn, everyMs);
      else refresh();
    }, pauseMs);
  }

  refresh();
  return { node, refresh };
}

/** A live list that holds one page at a time.
 * @template T @param {string} path @param {"before" | "after"} cursorName @param {(page: T) => Child[]} draw
 * @param {() => import("./api.js").Query} filters */
export function paged(path, cursorName, draw, filters = () => ({}), pageSize = 50) {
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

/** Starts filters from the address, and keeps them in it, so that Back and a reload find them.
 * @param {Record<string, HTMLInputElement | HTMLSelectElement>} controls @param {URLSearchParams} preset */
export function filtersInAddress(controls, preset) {
  const read = () => Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value.trim()]));
  for (const [name, control] of Object.entries(controls)) {
    control.value = preset.get(name) ?? "";
    control.addEventListener("input", () => {
      const query = new URLSearchParams(Object.entries(read()).filter(([, value]) => value));
      history.replaceState(null, "", `${location.hash.split("?")[0]}?${query}`);
    });
  }
  return read;
}
