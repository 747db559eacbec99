// What a player's page and the panel have in common.
import { post } from "./api.js";
import { el } from "./dom.js";
import { moment } from "./format.js";
import { code, confirmed, tableOr, valueList } from "./widgets.js";

/** @typedef {{name: string, at: number, values?: Record<string, unknown>}} Report */

/** @param {Report[]} reports */
export function reportTable(reports) {
  const rows = reports.map(({ name, at, values }) => [el("div", {}, code(name), valueList(values)), moment(at)]);
  return tableOr(["Report", "Last"], rows, "The game has reported nothing since the last reset.");
}

/** False when the answer is no. @param {string} playerPath @param {string} name */
export async function confirmedReset(playerPath, name) {
  const consequence = "The game starts afresh for the next group. Its signals, timers and progress go; its devices stay.";
  if (!(await confirmed("Reset", `Reset ${name}?`, consequence))) return false;
  await post(`${playerPath}/reset`, {});
  return true;
}
