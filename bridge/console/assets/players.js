import { readSettings } from "./api.js";
import { el } from "./dom.js";
import { count, moment } from "./format.js";
import { filtersInAddress, paged } from "./live.js";
import { pairingForm, panelCodeForm, senderSearch } from "./pairing.js";
import { badge, card, code, empty, field, heading, playerLink, table, withAsides } from "./widgets.js";

/** @typedef {{playerId: string, name?: string, createdAt: number, link: string, listening: boolean, accepted: number,
 *   sent: number, acknowledged: number}} Player */

/** @param {Player} player */
const row = (player) => [
  el("div", {}, playerLink(player.playerId, player.name), player.name && el("small", {}, player.playerId)),
  badge(player.link),
  player.listening ? "Listening" : "Not listening",
  `${count(player.acknowledged)} of ${count(player.accepted)}`,
  player.createdAt > 0 && moment(player.createdAt),
];

/** @param {URLSearchParams} preset */
export async function playersView(preset) {
  const { connectors, publicUrl } = await readSettings();
  const search = el("input", { type: "search", placeholder: "The start of an id or a name" });

  /** @param {{players: Player[]}} page */
  function draw({ players }) {
    if (players.length > 0) return [table(["Player", "Link", "Game", "Saved", "Paired"], players.map(row))];
    if (search.value) return [empty("No such player", "Try fewer characters. An id starts with ", code("p-"))];
    return [empty("No player yet", "Start the game, and confirm the code that it shows.")];
  }

  const list = paged("admin/players", "after", draw, filtersInAddress({ q: search }, preset));
  search.addEventListener("input", list.restart);
  const names = Object.keys(connectors);
  const tools = [names.length > 0 && card("Find by sender", senderSearch(names)), card("Game master's panel", panelCodeForm(publicUrl))];
  return [
    heading("Players", "Open a player to see where each of their signals is."),
    withAsides(
      card("Pair a game", pairingForm(list.restart)),
      [el("div", { class: "filters", role: "search" }, field("Find a player", search)), list.node],
      tools,
    ),
  ];
}
