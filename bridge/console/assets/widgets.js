// The pieces that every view is made of.
import { el, fill } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

const tones = {
  good: ["accepted", "broadcast", "linked", "replied", "link-code", "reported", "action-done", "live", "running", "healthy", "ready",
    "released", "listening", "connected", "saved"],
  bad: ["bad-signature", "unreadable", "too-large", "stale", "failing", "revoked", "unhealthy", "refused", "report-refused", "action-failed",
    "restarting", "unstable", "rejecting", "failed"],
  plain: ["counted", "duplicate", "ignored", "scheduled", "unlinked", "remote", "optional", "required", "starting", "cancelled"],
};

/** @param {string} state */
export function badge(state) {
  const [tone] = Object.entries(tones).find(([, states]) => states.includes(state)) ?? ["warn"];
  return el("span", { class: `badge ${tone}` }, state);
}

/** @param {string | undefined} text */
export const code = (text) => text && el("code", {}, text);

/** @param {string | undefined} id @param {string} [name] */
export const playerLink = (id, name) => id && el("a", { href: `#players/${encodeURIComponent(id)}` }, name ?? code(id));

/** @param {string} title @param {string} summary */
export const heading = (title, summary) => el("header", {}, el("h1", {}, title), el("p", {}, summary));

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => el("section", { class: "card" }, el("h2", {}, title), ...children);

/** On a phone these follow each other, so `first` stays in its place however long the rest grows.
 * @param {Child} first @param {Child[]} body @param {Child[]} last */
export const withAsides = (first, body, last = []) =>
  el("div", { class: "with-asides" }, ...[[first], body, last].map((part) => el("div", { class: "stack" }, ...part)));

/** @param {string} title @param {Child[]} advice */
export const empty = (title, ...advice) =>
  el("div", { class: "empty" }, el("strong", {}, title), el("p", {}, ...advice));

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) =>
  control.getAttribute("type") === "checkbox"
    ? el("label", { class: "tick" }, control, el("span", {}, label))
    : el("label", {}, el("span", {}, label), control);

/** @param {string[]} values @param {string} [any] The label of a first choice that stands for all. */
export const choice = (values, any) =>
  el("select", {}, any && el("option", { value: "" }, any), ...values.map((value) => el("option", { value }, value)));

/** @param {Record<string, Child>} entries */
const pairs = (entries) =>
  Object.entries(entries).map(([name, value]) => value && el("div", {}, el("dt", {}, name), el("dd", {}, value)));

/** @param {Record<string, Child>} entries */
export const facts = (entries) => el("dl", { class: "facts" }, ...pairs(entries));

/** @param {Record<string, Child>} entries */
export const figures = (entries) => el("dl", { class: "figures" }, ...pairs(entries));

/** Each cell carries its column's name, which a phone shows beside it. @param {string[]} columns @param {Child[][]} rows */
export function table(columns, rows) {
  const head = el("tr", {}, ...columns.map((name) => el("th", { scope: "col" }, name)));
  const body = rows.map((row) => el("tr", {}, ...row.map((cell, i) => el("td", { "data-label": columns[i] }, cell))));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, ...body));
}

/** @param {Child[]} children */
export const muted = (...children) => el("p", { class: "muted" }, ...children);

/** @param {Child[]} children */
export const success = (...children) => el("p", { class: "notice good" }, ...children);

/** A table, or a sentence where it would be empty. @param {string[]} columns @param {Child[][]} rows @param {string} otherwise */
export const tableOr = (columns, rows, otherwise) => (rows.length > 0 ? table(columns, rows) : muted(otherwise));

/** @param {Record<string, unknown>} [values] */
export const valueList = (values = {}) =>
  Object.keys(values).length > 0 && el("small", {}, Object.entries(values).map(([name, value]) => `${name}: ${value}`).join(", "));

/** @param {number} value @param {number} most @param {string} label */
export const bar = (value, most, label) => el("progress", { value, max: Math.max(most, Number.MIN_VALUE), "aria-label": label });

/** A place for what came of pressing a button. */
export function outcomeBox() {
  const node = el("div", { role: "status" });
  /** @param {() => Promise<Child | void>} action */
  const showing = (action) => async () => fill(node, (await action().catch(problem)) || undefined);
  return { node, showing };
}

/** @param {unknown} error */
export const problem = (error) => el("p", { class: "notice bad" }, error instanceof Error ? error.message : `${error}`);

/** A form that runs one action at a time, and shows its result or its failure.
 * @param {string} label @param {() => Promise<Child | void>} action @param {Child[]} fields */
export function actionForm(label, action, ...fields) {
  const result = el("div", { role: "status" });
  const form = el("form", {}, ...fields, el("button", { class: "primary" }, label), result);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    fill(result, (await action().catch(problem)) || undefined);
    form.ariaBusy = "false";
  });
  return form;
}

/** @param {string} label @param {() => void} onClick @param {import("./dom.js").Attributes} [attributes] */
export function button(label, onClick, attributes) {
  const node = el("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", onClick);
  return node;
}

/** Asks before something that cannot be undone. Focus starts on the safe answer.
 * @param {string} verb @param {string} question @param {string} consequence @returns {Promise<boolean>} */
export function confirmed(verb, question, consequence) {
  const dialog = el("dialog", { "aria-label": question }, el("h2", {}, question), el("p", {}, consequence));
  const answers = [button("Go back", () => dialog.close()), button(verb, () => dialog.close("yes"), { class: "danger" })];
  dialog.append(el("div", { class: "buttons" }, ...answers));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
