import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bin } from "../support/harness.mjs";
import { cheerRule, heal, healRule, startStudio } from "./studio.mjs";

test("a mistake in the entry or an action is named", async (t) => {
  const { bridge, change, twitch } = await startStudio(t);
  const entry = { type: "twitch-live", clientId: twitch.clientId, standIn: twitch.url, rules: [cheerRule] };
  const say = (deed, on = { report: "won" }) => ({ tell: { on, connector: "twitch", do: deed } });
  const cases = [
    [{ rules: [{ kind: "channel.cheers", signal: "spawn" }] }, /rules\[0\]\.kind: "channel.cheers" is none of the EventSub types/],
    [{ rules: [{ signal: "spawn" }] }, /rules\[0\]: has no kind/],
    [{ clientId: undefined }, /clientId: is missing/],
    [{ standIn: "http://twitch.example" }, /standIn: expected https/],
    [{ rewards: [heal] }, /no rule takes "Heal", so it is always refunded/],
    [{ rewards: [heal, { title: "HEAL", cost: 1 }], rules: [healRule] }, /rewards\[1\]\.title: is an earlier reward's too/],
    [{ rewards: [{ title: "x".repeat(46), cost: 1 }] }, /rewards\[0\]\.title/],
    [{ rewards: [{ ...heal, cost: 0 }] }, /rewards\[0\]\.cost/],
    [{ rewards: [{ ...heal, color: "red" }] }, /color: expected a colour/],
    [{}, /do: needs say or redemption/, say({})],
    [{}, /a report has no redemption/, say({ redemption: "refund" })],
  ];
  for (const [members, message, actions = {}] of cases) {
    try {
      change((old, config) => Object.assign(config, { connectors: { twitch: { ...entry, ...members } }, actions }));
    } catch (error) {
      assert.match(error.stderr, message);
    }
    const { stdout, stderr } = spawnSync(join(bin, "reality-bridge"), ["check", `--dir=${bridge.dir}`], { encoding: "utf8" });
    assert.match(stdout + stderr, message);
  }
});

test("a sample may be a notification", async (t) => {
  const { bridge } = await startStudio(t);
  const sample = join(bridge.dir, "sample.json");
  writeFileSync(sample, JSON.stringify({ subscription: { type: "channel.cheer" }, event: { broadcaster_user_id: "1", is_anonymous: true, bits: 5 } }));
  assert.match(bridge.run("connector", "test", "twitch", sample), /would send spawn with {"count":5} to the channel's player/);
});
