import { download, get, readSettings, Refusal, send } from "./api.js";
import { el, fill, update } from "./dom.js";
import { count, moment } from "./format.js";
import { live, paged } from "./live.js";
import { pendingTables } from "./pending.js";
import { goalTable } from "./progress.js";
import { confirmedReset, reportTable } from "./room.js";
import { sendForm } from "./send.js";
import { actionForm, badge, button, card, code, confirmed, empty, field, figures, outcomeBox, success, table, tableOr, valueList,
  withAsides } from "./widgets.js";

/** @typedef {import("./players.js").Player} Player */
/** @typedef {{sequence: number, signal: string, source: string, receivedAt: number, releasedAt?: number, state: string,
 *   values?: Record<string, unknown>}} Entry */
/** @typedef {{devices: {pairedAt?: number, expiresAt: number}[], senders: {connector: string, linkedAt: number, expiresAt?: number}[],
 *   connections: {connector: string, state: string, account?: string, problem?: string}[],
 *   scheduled: import("./pending.js").Scheduled[], actions: import("./pending.js").Action[],
 *   goals: import("./progress.js").Goal[], reports: import("./room.js").Report[]}} Summary */

const stages = ["accepted", "sent", "saved"];

/** @param {string} state */
const progress = (state) =>
  state === "cleared" ? el("span", { class: "muted" }, "Cleared by a reset") : el(
    "span",
    { class: "progress", role: "img", "aria-label": state },
    ...stages.map((stage, i) => el("span", { class: i <= stages.indexOf(state) ? "reached" : "" }, stage)),
  );

/** Why a signal has not reached the save, if one has not. @param {Player} player */
function diagnosis({ link, listening, accepted, sent, acknowledged }) {
  if (link === "revoked") return "This player is revoked, and gets no more signals.";
  if (link === "expired") return "The link has expired. The player must pair the game again.";
  if (acknowledged >= accepted) return undefined;
  if (sent > acknowledged) return "The game was sent a signal, and has not yet said that it is saved.";
  return listening ? "A signal is on its way." : "The game is not listening. Its signals wait until it connects.";
}

/** @param {Entry} entry */
const timelineRow = ({ sequence, signal, source, values, receivedAt, releasedAt, state }) => [
  `${sequence}`,
  el("div", {}, code(signal), valueList(values)),
  source,
  el("div", {}, moment(releasedAt ?? receivedAt), releasedAt !== undefined && el("small", {}, `scheduled ${moment(receivedAt)}`)),
  progress(state),
];

/** @param {Player} player */
function standing(player) {
  const why = diagnosis(player);
  return [
    figures({
      Link: badge(player.link),
      Game: badge(player.listening ? "listening" : "not listening"),
      Accepted: count(player.accepted),
      Saved: count(player.acknowledged),
    }),
    el("div", {}, why && el("p", { class: "notice warn" }, why)),
  ];
}

/** @param {Summary} summary @param {ReturnType<typeof pendingTables>} pending */
function details({ devices, senders, connections, scheduled, goals, reports, actions }, pending) {
  const paired = devices.map(({ pairedAt, expiresAt }) => [pairedAt ? moment(pairedAt) : "Unknown", moment(expiresAt)]);
  const linked = senders.map((s) => [s.connector, moment(s.linkedAt), s.expiresAt ? moment(s.expiresAt) : "Never"]);
  const accounts = connections.map((c) => [c.connector, c.account, el("div", {}, badge(c.state), el("small", {}, c.problem))]);
  const begun = goals.filter(({ totals }) => totals.length > 0);
  return [
    card("Scheduled", pending.schedule(scheduled)),
    card("Reports", reportTable(reports)),
    card("Actions", pending.actions(actions, "None is waiting or has failed.")),
    begun.length > 0 && card("Goals", goalTable(begun)),
    card("Devices", tableOr(["Paired", "Expires unless used"], paired, "None.")),
    card("Senders", tableOr(["Connector", "Linked", "Expires"], linked, "None. A player links one by sending it the code that the game shows.")),
    accounts.length > 0 && card("Connected accounts", table(["Connector", "Account", "State"], accounts)),
  ];
}

/** @param {string} id @param {() => string} name @param {() => void} onChange */
function management(id, name, onChange) {
  const path = `admin/players/${id}`;
  const outcome = outcomeBox();
  const newName = el("input", { required: "", autocapitalize: "none" });

  async function rename() {
    await send("POST", `${path}/name`, { body: { name: newName.value.trim() } });
    onChange();
    return success("Renamed.");
  }
  async function reset() {
    if (!(await confirmedReset(path, name()))) return;
    onChange();
    return success("Reset.");
  }
  async function revoke() {
    if (!(await confirmed("Revoke", `Revoke ${name()}?`, "Their games get no more signals. It cannot be undone."))) return;
    await send("POST", "admin/revoke", { body: { playerId: id } });
    onChange();
  }
  async function erase() {
    if (!(await confirmed("Delete", `Delete ${name()}?`, "Their signals, links and history are erased for good."))) return;
    await send("DELETE", path);
    location.hash = "players";
  }

  const renaming = actionForm("Rename", rename, field("New name", newName));
  const changes = [button("Reset…", outcome.showing(reset)), button("Revoke…", outcome.showing(revoke), { class: "danger" })];
  const exporting = button("Export", outcome.showing(() => download(path, `${id}.json`)));
  const buttons = el("div", { class: "buttons" }, exporting, ...changes, button("Delete…", outcome.showing(erase), { class: "danger" }));
  const activity = el("p", {}, el("a", { href: `#activity?q=${id}` }, "This player's activity"));
  return { node: card("Manage", activity, renaming, buttons, outcome.node), notForRevoked: [renaming, ...changes] };
}

const gone = () => empty("This player has been deleted", "Or there never was one with this id. ", el("a", { href: "#players" }, "All players"));

/** @param {string} id */
export async function playerView(id) {
  if (!/^p-[0-9a-f]{16}$/.test(id)) throw new Error("That is not a player's id.");
  const path = `admin/players/${id}`;
  const { manifest } = await readSettings();
  /** @type {Player} */
  let player;
  try {
    ({ player } = await get(`${path}/timeline`, { limit: 1 }));
  } catch (error) {
    if (error instanceof Refusal && error.code === "player") return [gone()];
    throw error;
  }

  const refresh = () => void Promise.all([timeline.restart(), summary.refresh()]);
  const title = el("h1");
  const status = el("div", { class: "stack" });
  const sending = card("Send a signal", sendForm(manifest.signals, id, refresh));
  const managing = management(id, () => player.name ?? id, refresh);
  const pending = pendingTables(refresh, true);

  function showPlayer() {
    update(title, player.name ?? "Player");
    update(status, ...standing(player));
    for (const part of [sending, ...managing.notForRevoked]) part.hidden = player.link === "revoked";
  }

  const timeline = paged(`${path}/timeline`, "before", (/** @type {{player: Player, signals: Entry[]}} */ page) => {
    player = page.player;
    showPlayer();
    if (page.signals.length > 0) return [table(["No.", "Signal", "Source", "Time", "Progress"], page.signals.map(timelineRow))];
    return [empty("No signal yet", "Send one, or look in ", el("a", { href: "#activity" }, "Activity"), " for a refusal.")];
  }, undefined, 10);
  const summary = live(() => get(`${path}/summary`), (data) => details(data, pending), 2000);

  showPlayer();
  const body = withAsides(sending, [status, card("Timeline", timeline.node), pending.outcome, summary.node], [managing.node]);
  const view = el("div", {}, body);
  view.addEventListener("gone", () => fill(view, gone()));
  return [el("header", {}, title, el("p", {}, id)), view];
}
