import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { bin, eventually } from "../support/harness.mjs";
import { launch, scratchFolder } from "../support/servers.mjs";
import { Refusal } from "./stand-in/common.mjs";
import { becomes, certificateFor, cheerRule, startStudio } from "./studio.mjs";

const problemOf = async (game) => (await game.connections())[0].problem ?? "";
const counted = (from, to) => Array.from({ length: to - from + 1 }, (_, step) => `spawn ${from + step}`);

describe("staying connected", { concurrency: 4 }, () => {
  test("the webhook's rules give the same signal from a socket", async (t) => {
    const rules = [{ words: ["hello"], kind: "channel.chat.message", to: { linked: "/event/broadcaster_user_id" }, signal: "said", values: { who: { pointer: "/event/message/text" } } }];
    const studio = await startStudio(t, { rules });
    const ada = await studio.streamer("ada");
    writeFileSync(join(studio.bridge.dir, "hook.secret"), "ten letters", { mode: 0o600 });
    studio.change((entry, config) => (config.connectors.hook = { type: "twitch", secretFile: "hook.secret", rules }));
    const post = (id, chatter, text) => {
      const event = { broadcaster_user_id: ada.channel.id, chatter_user_id: chatter, message_id: id, message: { text } };
      const [body, time] = [JSON.stringify({ subscription: { type: "channel.chat.message" }, event }), new Date().toISOString()];
      const signature = `sha256=${createHmac("sha256", "ten letters").update(id + time + body).digest("hex")}`;
      const headers = { "Twitch-Eventsub-Message-Id": id, "Twitch-Eventsub-Message-Timestamp": time, "Twitch-Eventsub-Message-Signature": signature };
      return fetch(`${studio.bridge.url}/v1/hooks/hook`, { method: "POST", headers, body });
    };
    await post("1", ada.channel.id, `!link ${(await (await ada.call("POST", "link-codes", {})).json()).code}`);
    await post("2", "7", "Héllo, 灯");
    ada.channel.chat("moth", "Héllo, 灯");
    await becomes(ada.signals, ["said Héllo, 灯", "said Héllo, 灯"]);
  });

  test("a move loses and doubles nothing, however its messages fall", async (t) => {
    const { twitch, bridge, streamer } = await startStudio(t);
    const ada = await streamer("ada");
    let count = 0;
    const cheer = () => ada.channel.cheer("moth", ++count, `message ${count}`);
    for (let round = 0; round < 3; round++) {
      await new Promise((moved) => {
        twitch.events.move(ada.channel, (welcome) => {
          for (let burst = 0; burst < 100; burst++) cheer();
          welcome();
          ada.channel.cheer("moth", count, `message ${count}`);
          cheer();
          moved();
        });
        cheer();
      });
      await eventually(() => twitch.socketCount() === 1);
    }
    await becomes(async () => (await ada.signals()).sort(), counted(1, count).sort());
    assert.doesNotMatch(bridge.log, /twitch\.gap/);
  });

  test("a socket that answers pings stays, and one that is silent, dropped or moved to nowhere is replaced", async (t) => {
    const { twitch, bridge, streamer } = await startStudio(t, {}, { standIn: { keepaliveS: 1 } });
    const ada = await streamer("ada");
    const session = () => [...ada.channel.sessions].find((each) => each.subscriptions.size > 0);
    let pongs = 0;
    session().socket.on("pong", () => pongs++);
    await eventually(() => pongs >= 4);
    assert.doesNotMatch(bridge.log, /twitch\.gap/);

    const mishaps = [(it) => (it.isSilent = true), () => ada.channel.dropSockets(), (it) => it.socket.close(4000), (it) => twitch.events.move(ada.channel, () => [...twitch.sockets()].forEach((socket) => socket.close(it.socket === socket ? 4004 : 4007)))];
    for (const [count, mishap] of mishaps.entries()) {
      const before = session();
      mishap(before);
      await eventually(() => session() && session() !== before);
      ada.channel.cheer("moth", count);
      await becomes(ada.signals, counted(0, count));
    }
  });

  test("an outage shows in the game and in the source's health, and ends by itself", async (t) => {
    const { twitch, bridge, streamer } = await startStudio(t);
    const ada = await streamer("ada");
    twitch.refusesSockets = true;
    ada.channel.dropSockets();
    await eventually(async () => /events cannot be reached/.test(await problemOf(ada)) && /failing/.test(bridge.run("connector", "list")));
    twitch.refusesSockets = false;
    await eventually(async () => (await problemOf(ada)) === "" && /running/.test(bridge.run("connector", "list")));
    assert.deepEqual(ada.channel.subscriptions(), ["channel.cheer"]);
  });

  test("subscriptions follow a reload on the same socket, and a new scope asks for a new connection", async (t) => {
    const { streamer, change, sourcePids } = await startStudio(t);
    const ada = await streamer("ada");
    const [session] = ada.channel.sessions;
    change((entry) => (entry.rules = [{ kind: "channel.raid", signal: "spawn" }, { command: "!bat", signal: "said" }]));
    await becomes(() => ada.channel.subscriptions(), ["channel.raid"]);
    await becomes(() => problemOf(ada), "Connect again, since the game now needs user:read:chat.");
    assert.deepEqual([[...ada.channel.sessions][0] === session, sourcePids().length], [true, 1]);

    await ada.connect("ada");
    await becomes(() => ada.channel.subscriptions(), ["channel.chat.message", "channel.raid"]);
    await becomes(() => [...ada.channel.tokens].map((token) => token.scopes), [["user:read:chat"]]);
    ada.channel.chat("moth", "!bat");
    await becomes(ada.signals, ["said"]);
    assert.deepEqual((await ada.connections()).map(({ state, problem }) => [state, problem]), [["connected", undefined]]);
  });

  test("a revoked subscription is made again or named, and withdrawn consent signs out only that channel", async (t) => {
    const { twitch, streamer } = await startStudio(t, { rules: [cheerRule, { kind: "channel.raid", signal: "spawn" }] });
    const [ada, bob] = await Promise.all([streamer("ada", 2), streamer("bob", 2)]);
    twitch.events.revoke(bob.channel, "authorization_revoked", "channel.cheer");
    twitch.events.revoke(bob.channel, "version_removed", "channel.raid");
    ada.channel.withdrawConsent();
    await becomes(async () => (await ada.connections()).map(({ state, problem }) => [state, problem]), [["failed", "Twitch no longer accepts this connection. Connect again."]]);
    await eventually(async () => /refuses channel.raid \(410/.test(await problemOf(bob)));
    await becomes(() => [twitch.socketCount(), bob.channel.subscriptions()], [1, ["channel.cheer"]]);
  });

  test("a channel that is limited or hangs waits alone", async (t) => {
    const { streamer } = await startStudio(t, { rules: [{ ...cheerRule, reply: "Thanks for {values.count}" }] });
    const [limited, hanging, failing, sound] = await Promise.all(["ada", "bob", "cy", "dee"].map((login) => streamer(login)));
    let release;
    const released = new Promise((resolve) => (release = resolve));
    limited.channel.limitedUntil = Math.ceil(Date.now() / 1000) + 4;
    hanging.channel.meddle = () => released;
    failing.channel.meddle = () => Promise.reject(new Refusal(503, ""));
    for (let viewer = 0; viewer < 100; viewer++) for (const { channel } of [limited, hanging, failing, sound]) channel.cheer(`viewer${viewer}`, viewer);
    await eventually(() => sound.channel.said.length === 100);
    await becomes(hanging.signals, counted(0, 99));
    assert.deepEqual([hanging.channel.said, failing.channel.said], [[], []]);
    release();
    failing.channel.meddle = undefined;
    await eventually(() => [limited, hanging, failing].every(({ channel }) => channel.said.length >= 100));
    assert.equal(limited.channel.callsWhileLimited, 1);
  });

  test("a token is validated each hour", async (t) => {
    const { twitch, bridge, streamer } = await startStudio(t, { remote: true });
    const folder = scratchFolder(t);
    const token = bridge.run("grant", "--connector=twitch").trim();
    writeFileSync(join(folder, "source.json"), JSON.stringify({ name: "twitch", bridge: { url: bridge.url, token }, "twitch-live": { clientId: twitch.clientId, standIn: twitch.url } }));
    const env = { LD_PRELOAD: join(bin, "../lib/libset_clock.so"), CLOCK_OFFSET_S: "0", CLOCK_JUMP_S: "1900", ASAN_OPTIONS: "verify_asan_link_order=0" };
    const source = launch(t, join(bin, "reality-connector"), ["twitch-live", `--config=${join(folder, "source.json")}`], { env });
    const ada = await streamer("ada");
    // A new session has the channel look at the clock.
    const jump = async () => {
      source.kill("SIGUSR1");
      ada.channel.dropSockets();
      await eventually(() => ada.channel.subscriptions().length === 1);
      return ada.channel.validations;
    };
    assert.deepEqual([await jump(), await jump(), await jump()], [1, 2, 2]);
  });

  for (const [name, isTrusted] of [["IP:127.0.0.1", false], ["DNS:elsewhere.example", true]]) {
    test(`no code is asked of a server with ${isTrusted ? "another's" : "an untrusted"} certificate`, async (t) => {
      const { tls, caFile } = certificateFor(t, name);
      const { bridge, gameOf } = await startStudio(t, isTrusted ? { caFile } : {}, { standIn: { tls } });
      const game = gameOf(await bridge.pair());
      await game.call("POST", "connections", { connector: "twitch" });
      await eventually(async () => /certificate verify failed/.test(await problemOf(game)));
    });
  }
});
