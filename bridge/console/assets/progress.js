// How far the players have got, how goals and votes stand, and which actions have failed.
import { download, get } from "./api.js";
import { el } from "./dom.js";
import { count } from "./format.js";
import { live, paged } from "./live.js";
import { pendingTables } from "./pending.js";
import { bar, button, card, code, heading, muted, outcomeBox, playerLink } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{playerId?: string, name?: string}} Whose */
/** @typedef {{rule: string, signal?: string, reach: number, totals: (Whose & {total: number})[]}} Goal */
/** @typedef {Whose & {vote: string, endsAt: number, options: {rule: string, ballots: number}[]}} Vote */
/** @typedef {{name: string, currentPlayers: number, stage?: boolean}} Tally */

/** @param {{label: Child, name: string, value: number, most: number, text: string}[]} rows */
const bars = (rows) =>
  el("ul", { class: "bars" }, ...rows.map((row) => el("li", {}, el("div", {}, row.label), bar(row.value, row.most, row.name), el("span", {}, row.text))));

/** Where no rule has an `after`, every signal and report is a stage. @param {{players: number, signals: Tally[], reports: Tally[]}} stats */
function funnel({ players, signals, reports }) {
  const all = [...signals, ...reports];
  const stages = all.some(({ stage }) => stage) ? all.filter(({ stage }) => stage) : all;
  stages.sort((a, b) => b.currentPlayers - a.currentPlayers);
  /** @param {Child} label @param {string} name @param {number} value */
  const row = (label, name, value) => ({ label, name, value, most: players, text: `${count(value)} (${Math.round((100 * value) / Math.max(1, players))} %)` });
  return [bars([row("Paired", "Paired", players), ...stages.map(({ name, currentPlayers }) => row(code(name), name, currentPlayers))])];
}

/** @param {Goal[]} goals */
export function goalTable(goals) {
  const rows = goals.flatMap(({ rule, reach, totals }) =>
    (totals.length > 0 ? totals : [{ total: 0 }]).map(({ total, playerId, name }) => ({
      label: el("div", {}, code(rule), el("small", {}, playerLink(playerId, name))),
      name: `${rule} ${name ?? ""}`.trim(),
      value: total,
      most: reach,
      text: `${total.toLocaleString()} of ${reach.toLocaleString()}`,
    })),
  );
  return bars(rows);
}

/** @param {Vote} vote @param {number} now */
function voteBox({ vote, playerId, name, endsAt, options }, now) {
  const most = options.reduce((sum, { ballots }) => sum + ballots, 0);
  const left = `, ${count(Math.max(0, Math.ceil((endsAt - now) / 1000)))} s left`;
  const rows = options.map(({ rule, ballots }) => ({ label: code(rule), name: rule, value: ballots, most, text: count(ballots) }));
  return el("div", {}, el("p", {}, el("strong", {}, vote), playerId && " for ", playerLink(playerId, name), left), bars(rows));
}

/** @param {{goals: Goal[], votes: Vote[], now: number}} standings */
const goalsAndVotes = ({ goals, votes, now }) => [
  el(
    "div",
    { class: "columns" },
    card("Goals", goals.length > 0 ? goalTable(goals) : muted("No rule has a goal.")),
    card("Votes", ...(votes.length > 0 ? votes.map((vote) => voteBox(vote, now)) : [muted("None is open.")])),
  ),
];

export function progressView() {
  const outcome = outcomeBox();
  const csv = el("div", {}, button("Download CSV", outcome.showing(() => download("admin/progress.csv", "progress.csv"))));
  const pending = pendingTables(() => failed.restart());
  /** @param {{actions: import("./pending.js").Action[]}} page */
  const draw = ({ actions }) => [pending.actions(actions, "None has failed.")];
  const failed = paged("admin/actions", "after", draw, () => ({ state: "failed" }), 20);
  return [
    heading("Progress", "How far the players have got since their last reset."),
    card("Players by stage", live(() => get("admin/stats"), funnel, 2000, true).node, csv, outcome.node),
    live(() => get("admin/standings"), goalsAndVotes).node,
    card("Failed actions", pending.outcome, failed.node),
  ];
}
