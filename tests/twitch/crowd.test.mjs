import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { eventually } from "../support/harness.mjs";
import { becomes, certificateFor, cheerRule, heal, healRule, startStudio } from "./studio.mjs";

test("one process holds 1,000 channels over TLS in under 100 MB, through a restart and a dropping of all", async (t) => {
  const { tls, caFile } = certificateFor(t, "IP:127.0.0.1");
  const entry = { caFile, rewards: [heal], rules: [cheerRule, healRule, { command: "!bat", signal: "said" }] };
  const { twitch, bridge, sourcePids, killSource, startLogin } = await startStudio(t, entry, { standIn: { tls } });
  const channels = Array.from({ length: 1000 }, (_, number) => twitch.channel(`streamer${number}`));
  const unconnected = [...channels];
  for (let count = 0; count < channels.length; count++) await startLogin();
  await eventually(() => twitch.waitingCodes().forEach((code) => twitch.authorise(code, unconnected.pop().login)) ?? unconnected.length === 0);

  let cheers = 0;
  async function allAreHeard(occasion) {
    await eventually(() => channels.every((channel) => channel.subscriptions().length === 3));
    for (const channel of channels) channel.cheer("moth", 1);
    cheers += channels.length;
    await becomes(async () => (await bridge.admin("GET", "/v1/admin/status")).unacknowledged, cheers);
    const peakMb = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${sourcePids().at(-1)}/status`, "utf8"))[1] / 1000;
    t.diagnostic(`${occasion}: ${peakMb} MB at the peak`);
    // A sanitizer's memory is not the program's.
    if (!/libasan|libtsan/.test(readFileSync(`/proc/${sourcePids().at(-1)}/maps`, "utf8"))) assert.ok(peakMb < 100, `${peakMb} MB`);
  }
  await allAreHeard("connected");
  for (const channel of channels) channel.dropSockets();
  await allAreHeard("reconnected");
  killSource();
  await eventually(() => sourcePids().length === 2 && channels.every((channel) => channel.validations > 1));
  await allAreHeard("restarted");
});
