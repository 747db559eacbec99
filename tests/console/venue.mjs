// A bridge with two rooms. On PostgreSQL, `other` is a second instance; on SQLite it is the same.
import { createHmac, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually, isOnPostgres, startBridge, stopProcess } from "../support/harness.mjs";
import { launch } from "../support/servers.mjs";

const declared = (id, values) => ({ id, source: "props", availability: "optional", replay: "record", values });
const manifest = {
  format: "web-scumm-reality-manifest",
  schema: 1,
  gameId: "vault",
  signals: [declared("hint"), declared("levers"), declared("keypad"), declared("bats", { count: { type: "integer", min: 1, max: 50, default: 1 } })],
  reports: [{ id: "solved", values: { team: { type: "text" } } }],
};

/** Gives the status, and the body as JSON where it is. */
export async function request(url, method, bearer, body) {
  const headers = { Authorization: `Bearer ${bearer}`, Connection: "close" };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
  const text = await response.text();
  return { status: response.status, text, json: response.headers.get("content-type") === "application/json" ? JSON.parse(text) : undefined };
}

async function startCopy(t, bridge) {
  const dir = mkdtempSync(join(tmpdir(), "reality-node-"));
  const command = bridge.commandOfCopy(dir);
  let child;
  const copy = {
    dir,
    token: bridge.token,
    kill: () => stopProcess(child, "SIGKILL"),
    async start() {
      child = launch(t, ...command);
      copy.url = await eventually(() => /(http:..127\.0\.0\.1:\d+)\D/.exec(child.output)?.[1]);
    },
  };
  t.after(async () => {
    await copy.kill();
    rmSync(dir, { recursive: true });
  });
  await copy.start();
  return copy;
}

export async function startVenue(t, { rules = [], connectors = {}, actions } = {}) {
  const configure = (config) => Object.assign(config, { connectors: { desk: { type: "program", remote: true, rules }, ...connectors }, actions });
  const bridge = await startBridge(t, { manifest, configure });
  const other = isOnPostgres ? await startCopy(t, bridge) : bridge;
  const rooms = {};
  for (const name of ["room1", "room2"]) rooms[name] = await bridge.pair((code) => bridge.run("pair", code, `--name=${name}`));
  const deskToken = bridge.run("grant", "--connector=desk").trim();

  return {
    bridge,
    other,
    ...rooms,
    deskToken,
    asOperator: (method, path, body, instance = bridge) => request(`${instance.url}/v1/admin/${path}`, method, bridge.token, body),
    grantPanel: () => bridge.run("grant", "--panel", "--players=room1,room2", "--signals=hint,keypad").trim(),
    /** Gives the outcome. */
    async event(members) {
      const events = [{ id: randomUUID(), kind: "note", ...members }];
      return (await request(`${other.url}/v1/connectors/desk/events`, "POST", deskToken, { events })).json.results[0].outcome;
    },
    report: (room, team) => request(`${other.url}/v1/reports`, "POST", room.capability, { reports: [{ key: randomUUID(), name: "solved", values: { team } }] }),
    /** Resolves to what closes the stream. */
    async listen(room) {
      const closing = new AbortController();
      t.after(() => closing.abort());
      const response = await fetch(`${other.url}/v1/events`, { headers: { Authorization: `Bearer ${room.capability}` }, signal: closing.signal });
      response.text().catch(() => {});
      return () => closing.abort();
    },
    /** The names of the room's signals, oldest first. */
    signalsOf: async (room) => (await bridge.admin("GET", `/v1/admin/players/${room.playerId}/timeline`)).signals.map(({ signal }) => signal).reverse(),
    /** Gives the status of a GitHub release that is signed with that secret. */
    async github(instance, name, secret) {
      const body = JSON.stringify({ action: "published", id: randomUUID() });
      const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
      const headers = { "X-Hub-Signature-256": signature, "X-GitHub-Event": "release", "X-GitHub-Delivery": randomUUID(), Connection: "close" };
      return (await fetch(`${instance.url}/v1/hooks/${name}`, { method: "POST", headers, body })).status;
    },
  };
}
