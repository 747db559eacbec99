import { get } from "./api.js";
import { chart } from "./chart.js";
import { el } from "./dom.js";
import { count, moment, size } from "./format.js";
import { live } from "./live.js";
import { badge, card, code, facts, figures, heading, table } from "./widgets.js";

/** @typedef {{at: number, accepted: number, delivered: number, acknowledged: number, latencyMs: number | null}} Step */
/** @typedef {{gameId: string, tenantId: string, version: string, kid: string, 
 *   health: {ok: boolean, reason?: string, troubles: Record<string, string>},
 *   store: {kind: string, bytes?: number}, streams: number, players: number, playersBehind: number,
 *   unacknowledged: number, scheduled: number, expiring: {kind: string, name: string, expiresAt: number}[],
 *   stepMs: number, series: Step[]}} Overview */

/** @param {Overview} overview */
function charts({ series, stepMs }) {
  /** @param {string} name @param {"accepted" | "delivered" | "acknowledged"} key */
  const line = (name, key) => {
    const values = series.map((step) => step[key]);
    return { name, values, summary: count(values.reduce((sum, value) => sum + value, 0)) };
  };
  const flow = [line("Accepted", "accepted"), line("Delivered", "delivered"), line("Acknowledged", "acknowledged")];
  const values = series.map((step) => step.latencyMs);
  const latest = values.filter((value) => value !== null).at(-1);
  const latency = { name: "Latest", values, summary: typeof latest === "number" ? `${count(latest)} ms` : "none yet" };
  return el(
    "div",
    { class: "columns" },
    card(`Signals per ${count(stepMs / 1000)} s`, chart(series[0]?.at, flow)),
    card("Mean time to accept, in ms", chart(series[0]?.at, [latency])),
  );
}

/** @param {Overview} overview */
function draw(overview) {
  const { health, store } = overview;
  const expiring = overview.expiring.map(({ kind, name, expiresAt }) => [code(name), kind, moment(expiresAt)]);
  const troubles = Object.entries(health.troubles).map(([name, trouble]) => `${name} is ${trouble}`);
  const condition = troubles.length > 0 ? "degraded" : "healthy";
  return [
    troubles.length > 0 && el("p", { class: "notice warn" }, `${troubles.join(", ")}. `, el("a", { href: "#connectors" }, "See why")),
    !health.ok && el("p", { class: "notice bad" }, health.reason ?? "The bridge is not healthy."),
    overview.players === 0 &&
      el("p", { class: "notice" }, "No player yet. ", el("a", { href: "#players" }, "Confirm a game's code")),
    figures({
      "Open streams": count(overview.streams),
      Players: count(overview.players),
      "Players behind": count(overview.playersBehind),
      "Not yet saved": count(overview.unacknowledged),
      Scheduled: count(overview.scheduled),
      "Store size": store.bytes !== undefined && size(store.bytes),
    }),
    charts(overview),
    card(
      "This bridge",
      facts({
        Health: badge(health.ok ? condition : "unhealthy"),
        Game: overview.gameId,
        Tenant: overview.tenantId,
        Store: store.kind,
        Version: overview.version,
        "Signing key": code(overview.kid),
      }),
    ),
    card(
      "Tokens and keys",
      expiring.length > 0
        ? table(["Name", "Kind", "Expires"], expiring)
        : el("p", { class: "muted" }, "None is about to expire."),
    ),
  ];
}

export const overviewView = () => [
  heading("Overview", "The bridge now, and its last ten minutes."),
  live(() => get("admin/overview"), draw, 2000).node,
];
