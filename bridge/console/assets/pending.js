// Tables of what has not happened yet, with the buttons that cancel or retry it.
import { post, send } from "./api.js";
import { el } from "./dom.js";
import { count, moment } from "./format.js";
import { badge, button, code, confirmed, outcomeBox, playerLink, tableOr } from "./widgets.js";

/** @typedef {{id: string, signal: string, playerId?: string, name?: string, dueAt: number}} Scheduled */
/** @typedef {{id: string, action: string, connector: string, state: string, createdAt: number, tries: number,
 *   reason?: string, playerId?: string, player?: string}} Action */

/** `onChange` is called after each press. With `forPlayer`, no row names its player.
 * @param {() => void} onChange @param {boolean} forPlayer */
export function pendingTables(onChange, forPlayer = false) {
  const outcome = outcomeBox();

  /** The id makes a refresh replace the button, listener and all, when another entry takes its row.
   * @param {string} label @param {string} id @param {() => Promise<unknown>} action */
  const rowButton = (label, id, action) => button(label, outcome.showing(() => action().then(onChange)), { "data-id": id });

  /** @param {Scheduled} entry */
  async function cancel({ id, signal, dueAt }) {
    if (await confirmed("Cancel it", `Cancel ${signal}?`, `It will not be sent at ${moment(dueAt)}.`)) await send("DELETE", `admin/schedule/${id}`);
  }

  /** @param {Action} action */
  async function drop({ id, action }) {
    if (await confirmed("Drop it", `Drop ${action}?`, "It will never be carried out.")) await send("DELETE", `admin/actions/${id}`);
  }

  /** @template T @param {T} cell */
  const unlessForPlayer = (cell) => (forPlayer ? [] : [cell]);

  /** @param {Scheduled} entry */
  const scheduledRow = (entry) => [
    moment(entry.dueAt),
    code(entry.signal),
    ...unlessForPlayer(playerLink(entry.playerId, entry.name) ?? "Everyone"),
    rowButton("Cancel…", entry.id, () => cancel(entry)),
  ];

  /** @param {Action} action */
  const actionRow = (action) => [
    el("div", {}, action.action, el("small", {}, `${action.connector}, ${moment(action.createdAt)}`)),
    ...unlessForPlayer(playerLink(action.playerId, action.player)),
    el("div", {}, badge(action.state), action.reason && el("small", {}, `${action.reason} (tries: ${count(action.tries)})`)),
    el(
      "div",
      { class: "buttons" },
      action.state !== "waiting" && rowButton("Retry", action.id, () => post(`admin/actions/${action.id}/retry`, {})),
      rowButton("Drop…", action.id, () => drop(action)),
    ),
  ];

  return {
    outcome: outcome.node,
    /** @param {Scheduled[]} entries */
    schedule: (entries) => tableOr(["Due", "Signal", ...unlessForPlayer("To"), "Change"], entries.map(scheduledRow), "Nothing is scheduled."),
    /** @param {Action[]} actions @param {string} otherwise */
    actions: (actions, otherwise) => tableOr(["Action", ...unlessForPlayer("Player"), "State", "Change"], actions.map(actionRow), otherwise),
  };
}
