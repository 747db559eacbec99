// A bridge with a twitch-live connector, the stand-in, and streamers with their games.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, startBridge } from "../support/harness.mjs";
import { scratchFolder } from "../support/servers.mjs";
import { startTwitch } from "./stand-in/stand-in.mjs";

export const redemption = "channel.channel_points_custom_reward_redemption.add";
const values = { count: { type: "integer", min: 0 }, who: { type: "text" } };
export const manifest = {
  format: "web-scumm-reality-manifest",
  schema: 1,
  gameId: "crypt",
  signals: ["spawn", "heal", "said"].map((id) => ({ id, source: "twitch", values })),
  reports: [{ id: "won", values }],
};
export const cheerRule = { kind: "channel.cheer", signal: "spawn", values: { count: { pointer: "/event/bits" } } };
export const healRule = { kind: redemption, where: { "/event/reward/title": "Heal" }, signal: "heal", values: { who: { pointer: "/event/user_name" } } };
export const heal = { title: "Heal", cost: 100 };

/** Waits until `probe` gives this, and otherwise fails with the difference. */
export async function becomes(probe, expected) {
  const isThere = async () => JSON.stringify(await probe()) === JSON.stringify(expected);
  await eventually(isThere).catch(async () => assert.deepEqual(await probe(), expected));
}

/** Gives `tls` for the stand-in, and the `caFile` that trusts it. Its chain is as long and heavy as a public one. */
export function certificateFor(t, name) {
  const folder = scratchFolder(t);
  const make = (file, ...more) => {
    execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", `${file}.key`, "-out", `${file}.pem`, "-subj", `/CN=${file}`, ...more], { cwd: folder, stdio: "pipe" });
    return readFileSync(join(folder, `${file}.pem`), "utf8");
  };
  const signedBy = (file) => ["-CA", `${file}.pem`, "-CAkey", `${file}.key`];
  const chain = [make("root"), make("middle", ...signedBy("root")), make("leaf", ...signedBy("middle"), "-addext", `subjectAltName=${name}`)];
  return { tls: { cert: chain.reverse().join(""), key: readFileSync(join(folder, "leaf.key")) }, caFile: join(folder, "root.pem") };
}

/** `entry` is the connector's, and `settings` has other members of config.json. */
export async function startStudio(t, entry = {}, { standIn, settings, ...options } = {}) {
  const twitch = await startTwitch(standIn);
  const connector = { type: "twitch-live", clientId: twitch.clientId, standIn: twitch.url, rules: [cheerRule], ...entry };
  const configure = (config) => Object.assign(config, { webhooks: {}, connectors: { twitch: connector } }, settings);
  const bridge = await startBridge(t, { manifest, configure, ...options });
  t.after(twitch.stop);

  function gameOf(link) {
    async function call(method, route, body, signal) {
      const headers = { Authorization: `Bearer ${link.capability}`, Connection: "close" };
      return fetch(`${bridge.url}/v1/${route}`, { method, headers, body: JSON.stringify(body), signal });
    }
    const game = {
      link,
      call,
      connections: async () => (await (await call("GET", "connections")).json()).connections,
      /** Gives the connection once it has a code. */
      async startLogin() {
        const { id } = await (await call("POST", "connections", { connector: "twitch" })).json();
        return eventually(async () => (await game.connections()).find((each) => each.id === id && each.state !== "starting"));
      },
      async connect(login) {
        const { id, code } = await game.startLogin();
        twitch.authorise(code, login);
        await eventually(async () => (await game.connections()).some((each) => each.id === id && each.state === "connected"));
        return id;
      },
      /** Each as its name and values. */
      async signals() {
        const { signals } = await (await call("GET", "signals?values=1")).json();
        return signals.map((jws) => JSON.parse(Buffer.from(jws.split(".")[1], "base64url"))).map(({ signal, values = {} }) => [signal, ...Object.values(values)].join(" "));
      },
      acknowledge: (through, declined) => call("POST", "ack", { through, declined }),
      /** Opens a stream, and gives the function that closes it. */
      async listen() {
        const stop = new AbortController();
        (await call("GET", "events", undefined, stop.signal)).text().catch(() => {});
        t.after(() => stop.abort());
        return () => stop.abort();
      },
    };
    return game;
  }

  const sourcePids = () => [...bridge.log.matchAll(/source\.started.*"twitch".*"pid":(\d+)/g)].map((match) => Number(match[1]));
  return {
    twitch,
    bridge,
    gameOf,
    sourcePids,
    killSource: () => process.kill(sourcePids().at(-1), "SIGKILL"),
    /** A game whose channel is connected and has that many subscriptions. */
    async streamer(login, subscriptions = 1) {
      const [game, channel] = [gameOf(await bridge.pair()), twitch.channel(login)];
      const id = await game.connect(login);
      await eventually(() => channel.subscriptions().length === subscriptions);
      return Object.assign(game, { channel, id });
    },
    /** The operator pairs a new player, and starts a login for it. */
    async startLogin() {
      const { playerId } = await bridge.pair((code) => bridge.admin("POST", `/v1/admin/pairings/${code}/confirm`, {}));
      await bridge.admin("POST", "/v1/admin/connections", { connector: "twitch", playerId });
    },
    /** Edits the connector's entry, and reloads. */
    change(edit) {
      const path = join(bridge.dir, "config.json");
      const config = JSON.parse(readFileSync(path, "utf8"));
      edit(config.connectors.twitch, config);
      writeFileSync(path, JSON.stringify(config));
      bridge.run("reload");
    },
    outbox: async () => (await bridge.admin("GET", "/v1/admin/actions")).actions,
  };
}
