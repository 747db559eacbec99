// The game master's page: each room's state, its buttons and its reset.
import { get } from "./api.js";
import { el } from "./dom.js";
import { count, moment } from "./format.js";
import { live } from "./live.js";
import { confirmedReset } from "./room.js";
import { sendOnce } from "./send.js";
import { badge, button, code, empty, muted, outcomeBox, success, valueList } from "./widgets.js";

/** @typedef {import("./players.js").Player & {signals: import("./player.js").Entry[], reports: import("./room.js").Report[],
 *   failedActions: number}} Room */

const noticeDays = 3;
const noticeMs = 3000;

/** @param {Room} room */
function happenings({ signals, reports }) {
  const all = [
    ...signals.map((s) => ({ at: s.releasedAt ?? s.receivedAt, name: s.signal, values: s.values, state: s.state === "saved" ? "saved" : "on its way" })),
    ...reports.map((report) => ({ ...report, state: "reported" })),
  ].sort((a, b) => b.at - a.at);
  if (all.length === 0) return muted("Nothing yet for this group.");
  const items = all.map(({ at, name, values, state }) => el("li", {}, el("time", {}, moment(at)), el("div", {}, code(name), valueList(values)), badge(state)));
  return el("ul", { class: "happenings" }, ...items);
}

/** It lies over the buttons, so it soon goes. A failure stays. @param {string} text */
function briefly(text) {
  const notice = success(text);
  setTimeout(() => notice.remove(), noticeMs);
  return notice;
}

export function panelView() {
  const outcome = outcomeBox();
  outcome.node.className = "toast";

  /** @param {Room} room @param {string[]} signals */
  function roomCard(room, signals) {
    const { playerId, name = playerId, link, listening, failedActions } = room;
    /** @param {string} signal */
    async function press(signal) {
      await sendOnce("panel/signals", { playerId, signal });
      rooms.refresh();
      return briefly(`${signal} went to ${name}.`);
    }
    async function reset() {
      if (!(await confirmedReset(`panel/players/${playerId}`, name))) return;
      rooms.refresh();
      return briefly(`${name} is reset.`);
    }
    // The label makes a refresh replace a button, listener and all, when it stands for something else.
    const buttons = signals.map((signal) => button(signal, outcome.showing(() => press(signal)), { "aria-label": `${signal} to ${name}` }));
    const isLive = link !== "revoked";
    const state = link === "live" ? (listening ? "listening" : "not listening") : link;
    return el(
      "section",
      { class: "card", "aria-label": name },
      el("header", { class: "spread" }, el("h2", {}, name), badge(state)),
      isLive && el("div", { class: "big-buttons" }, ...buttons),
      isLive && el("div", {}, button("Reset…", outcome.showing(reset), { class: "danger", "aria-label": `Reset ${name}…` })),
      el("div", {}, failedActions > 0 && el("p", { class: "notice bad" }, `Failed actions: ${count(failedActions)}. The operator can retry them.`)),
      happenings(room),
    );
  }

  /** @param {{rooms: Room[], signals: string[], expiresAt?: number}} panel */
  const draw = ({ rooms: all, signals, expiresAt = Infinity }) => [
    all.length > 0 ? el("div", { class: "rooms" }, ...all.map((room) => roomCard(room, signals))) : empty("No room", "Its players have been deleted."),
    expiresAt < Date.now() + noticeDays * 86_400_000 && el("p", { class: "notice warn" }, `This sign-in ends ${moment(expiresAt)}.`),
  ];

  const rooms = live(() => get("panel"), draw);
  return [el("h1", {}, "Panel"), rooms.node, outcome.node];
}
