import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bin, checkout, eventually, startBridge, stopProcess } from "../support/harness.mjs";
import { launch } from "../support/servers.mjs";
import { startTwitch } from "../twitch/stand-in/stand-in.mjs";
import { becomes } from "../twitch/studio.mjs";
import { example } from "./example.mjs";

const stream = example("stream");

test("two streamers play at once, while sockets drop and the source is killed", async (t) => {
  const twitch = await startTwitch();
  const prepare = ({ run }) => {
    run("connector", "add", "twitch-live", "twitch", `--from=${stream.file("twitch.json")}`, `--options=${JSON.stringify({ clientId: twitch.clientId, standIn: twitch.url })}`);
    run("actions", `--add=${stream.file("actions.json")}`);
  };
  const bridge = await startBridge(t, { manifest: stream.manifest, prepare, configure: (config) => (config.webhooks = {}) });
  t.after(twitch.stop);
  assert.match(bridge.run("rules", "test", stream.file("scenario.json")), /all 6 expectations held/);

  async function streamer(login) {
    const [link, save] = ["link", "save"].map((kind) => join(bridge.dir, `${login}.${kind}.json`));
    const pairing = launch(t, ...stream.command("pair", `--bridge=${bridge.url}`, `--link=${link}`, "--connect=twitch"));
    twitch.authorise((await eventually(() => /Code: (\w+)\n/.exec(pairing.output)))[1], login);
    await eventually(() => pairing.exitCode === 0);
    const channel = twitch.channel(login);
    return {
      channel,
      linkFlag: `--link=${link}`,
      game: launch(t, ...stream.command("play", `--link=${link}`, `--save=${save}`)),
      flags: (...names) => () => names.map((name) => existsSync(save) && JSON.parse(readFileSync(save, "utf8")).state.flags[name]),
      statuses: () => channel.redemptions.map(({ status }) => status),
    };
  }
  const both = await Promise.all(["ada", "bob"].map(streamer));
  const [ada, bob] = both;
  const areHeard = () => eventually(() => both.every(({ channel }) => channel.subscriptions().length === 3 && channel.onOffer().length === 2));
  await areHeard();

  for (const bits of [250, 5, 800]) ada.channel.cheer("moth", bits);
  bob.channel.cheer("moth", 30);
  for (const [viewer, adas, bobs] of [["moth", "!left", "!right"], ["newt", "!LEFT", "!left"], ["toad", "!right", "!right"]]) {
    ada.channel.chat(viewer, adas);
    bob.channel.chat(viewer, bobs);
  }
  await becomes(ada.flags("bats", "wights"), [75, 1]);
  await becomes(bob.flags("bats", "wights"), [3, undefined]);

  for (const { channel } of both) channel.dropSockets();
  for (const viewer of ["moth", "newt"]) ada.channel.redeem("Heal the delver", viewer);
  bob.channel.redeem("Carve my tombstone", "toad");
  await becomes(ada.statuses, ["FULFILLED", "CANCELED"]);
  await becomes(() => [bob.statuses(), bob.channel.said], [["FULFILLED"], [{ text: "Rest in peace, Toad." }]]);
  await eventually(async () => (await bridge.admin("GET", "/v1/admin/actions")).actions.length === 0);

  for (const { channel } of both) channel.expireTokens();
  for (const { channel } of both) channel.redeem("Carve my tombstone", "newt");
  process.kill(Number(/source\.started.*"pid":(\d+)/.exec(bridge.log)[1]), "SIGKILL");
  bob.channel.redeem("Heal the delver", "moth");
  await becomes(() => both.map(({ statuses }) => statuses()), [["FULFILLED", "CANCELED", "FULFILLED"], ["FULFILLED", "CANCELED", "FULFILLED"]]);
  await becomes(ada.flags("way", "tombstone", "heals"), ["left", "Newt", 1]);
  await becomes(bob.flags("way", "tombstone", "heals"), ["right", "Toad", 1]);

  ada.game.stdin.write("use brazier\n");
  await becomes(() => ada.channel.said.at(-1), { text: "The brazier has driven off 75 bats." });
  await stopProcess(bob.game);
  await becomes(() => both.map(({ channel }) => channel.onOffer().length), [2, 0]);
  const ask = async (...words) => {
    const command = launch(t, join(bin, "reality-game"), [...words, ada.linkFlag]);
    await once(command, "close");
    return command.output;
  };
  await ask("connections", `--end=${JSON.parse(await ask("connections")).id}`);
  await becomes(() => [ada.channel.tokens.size, ada.channel.onOffer()], [0, []]);
  const connecting = ask("connect", "twitch");
  twitch.authorise(await eventually(() => twitch.waitingCodes()[0]), "ada");
  assert.match(await connecting, /Connected ada/);
});

test("the demo shows it", async (t) => {
  const demo = launch(t, join(checkout, "scripts/demo_stream.sh"), [], { env: { ...process.env, REALITY_BIN: bin } });
  assert.deepEqual([(await once(demo, "close"))[0], demo.errors], [0, ""], demo.output);
  assert.match(demo.output, /The rewards are paused/);
});
