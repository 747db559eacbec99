import { el } from "./dom.js";
import { count, moment } from "./format.js";
import { paged } from "./live.js";
import { badge, code, empty, field, heading, playerLink, table } from "./widgets.js";

/** @typedef {{playerId: string, name?: string, createdAt: number, link: string, streams: number, accepted: number,
 *   sent: number, acknowledged: number}} Player */

/** @param {Player} player */
const row = (player) => [
  el("div", {}, playerLink(player.playerId, player.name), player.name && el("small", {}, player.playerId)),
  badge(player.link),
  player.streams > 0 ? "Listening" : "No stream",
  `${count(player.acknowledged)} of ${count(player.accepted)}`,
  player.createdAt > 0 && moment(player.createdAt),
];

export function playersView() {
  const search = el("input", { type: "search", placeholder: "The start of an id or a name" });

  /** @param {{players: Player[]}} page */
  function draw({ players }) {
    if (players.length > 0) return [table(["Player", "Link", "Game", "Saved", "Paired"], players.map(row))];
    if (search.value) return [empty("No such player", "Try fewer characters. An id starts with ", code("p-"))];
    return [empty("No player yet", "Start the game, and confirm its code with ", code("reality-bridge pair CODE"))];
  }

  const list = paged("admin/players", "after", draw, () => ({ q: search.value.trim() }));
  search.addEventListener("input", list.restart);
  return [
    heading("Players", "Open a player to see where each of their signals is."),
    el("div", { class: "filters", role: "search" }, field("Find a player", search)),
    list.node,
  ];
}
