import { get, readSettings } from "./api.js";
import { el } from "./dom.js";
import { moment } from "./format.js";
import { filtersInAddress, paged } from "./live.js";
import { badge, choice, code, empty, field, heading, playerLink, table } from "./widgets.js";

/** @typedef {{at: number, connector: string, kind: string, outcome: string, reason: string, signal?: string,
 *   playerId?: string, name?: string}} Activity */

const outcomes = `accepted broadcast scheduled released cancelled
  linked unlinked replied link-code counted duplicate no-rule too-early
  exhausted cooling not-connected not-linked unknown-player backlog-full
  claimed wrong-code throttled unverified bad-signature stale too-large unreadable ignored rejected
  refused reported report-refused action-done action-delayed action-failed no-recipient`.split(/\s+/);

/** @param {Activity} event */
const row = (event) => [
  el("time", {}, moment(event.at)),
  el("div", {}, event.connector, el("small", {}, event.kind)),
  el("div", {}, badge(event.outcome), el("small", {}, event.reason)),
  code(event.signal),
  playerLink(event.playerId, event.name),
];

/** @param {URLSearchParams} preset */
export async function activityView(preset) {
  const [{ manifest }, { connectors }] = await Promise.all([readSettings(), get("admin/connectors")]);
  const names = connectors.map((/** @type {{name: string}} */ { name }) => name);
  const signals = manifest.signals.map(({ id }) => id);
  const controls = {
    connector: choice([...new Set([...names, "operator", "api"])], "All"),
    signal: choice(signals, "All"),
    outcome: choice(outcomes, "All"),
    q: el("input", { type: "search", placeholder: "Name or id" }),
  };
  const filters = filtersInAddress(controls, preset);

  /** @param {{events: Activity[]}} page */
  function draw({ events }) {
    if (events.length > 0) return [table(["Time", "Connector", "Outcome", "Signal", "Player"], events.map(row))];
    if (Object.values(filters()).some(Boolean))
      return [empty("Nothing matches", "Clear a filter. An event from an unlinked sender has no player.")];
    const link = el("a", { href: "#connectors" }, "Connectors");
    return [empty("No event yet", "Give a provider its URL from ", link, ". Events appear here as they come.")];
  }

  const list = paged("admin/activity", "before", draw, filters);
  const bar = el(
    "div",
    { class: "filters", role: "search" },
    field("Connector", controls.connector),
    field("Signal", controls.signal),
    field("Outcome", controls.outcome),
    field("Player", controls.q),
  );
  bar.addEventListener("input", list.restart);
  return [heading("Activity", "Each event as it comes, and what became of it."), bar, list.node];
}
