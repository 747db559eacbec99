// Each value that Twitch sends is replaced in turn by wrong ones. The source must live, and serve a sound channel.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { eventually } from "../support/harness.mjs";
import { cheerRule, heal, healRule, startStudio } from "./studio.mjs";

const strays = [undefined, `\0\r\n${"灯".repeat(2000)}`, -1e300, [null]];

/** To each value, the whole included. */
function pathsIn(json, path = "") {
  const members = typeof json === "object" ? Object.entries(json ?? {}) : [];
  return [path, ...members.flatMap(([key, value]) => pathsIn(value, `${path}/${key}`))];
}

function withStray(json, path, stray) {
  const [, key, rest] = /^\/([^/]*)(.*)/.exec(path) ?? [];
  return key ? Object.assign(structuredClone(json), { [key]: withStray(json[key], rest, stray) }) : stray;
}

const faultsAt = (paths) => [...paths].flatMap((path) => strays.map((stray) => ({ path, stray, timesSent: 0 })));

/** Plants the first of the faults for which `json` has a place. */
function garbled(json, faults) {
  const paths = pathsIn(json);
  const fault = faults.find(({ path }) => paths.includes(path));
  if (!fault) return json;
  fault.timesSent++;
  return withStray(json, fault.path, fault.stray);
}

/** The sound channel has been through one round, which has shown what paths there are. */
async function startShow(t) {
  const actions = { early: { on: { accepted: "heal" }, connector: "twitch", do: { redemption: "fulfil" } } };
  const entry = { rewards: [heal], rules: [healRule, { ...cheerRule, reply: "Thanks" }] };
  const { bridge, twitch, streamer, startLogin } = await startStudio(t, entry, { settings: { actions } });
  const [loginPaths, channelPaths] = [new Set(), new Set()];
  twitch.garble = (json, user) => {
    for (const path of pathsIn(json)) (user ? channelPaths : loginPaths).add(path);
    return json;
  };
  const sound = (await streamer("sound", 2)).channel;
  const whileAlive = (probe) => eventually(() => assert.equal(/"source\.ended".*/.exec(bridge.log)?.[0], undefined) ?? probe());
  let fans = 0;

  function redeem(channel) {
    for (const reward of channel.rewards) Object.assign(reward, { is_enabled: true, is_paused: false });
    if (channel.rewards.length > 0) channel.redeem("Heal", "moth");
  }

  /** Each has a cheer with its reply, a move, a revocation, and one redemption that it hears and one that it must fetch. */
  async function playRound(channels) {
    const [redeemed, said] = [sound.redemptions.length + 2, sound.said.length + 1];
    for (const channel of [...channels, sound]) {
      redeem(channel);
      channel.cheer(`fan${fans++}`, 1);
      twitch.events.move(channel, (welcome) => {
        welcome();
        twitch.events.revoke(channel, "authorization_revoked");
        redeem(channel);
      });
    }
    const fulfilled = () => sound.redemptions.filter(({ status }) => status === "FULFILLED").length;
    await whileAlive(() => fulfilled() === redeemed && sound.said.length === said && sound.subscriptions().length === 2);
  }

  await playRound([]);
  return { twitch, sound, loginPaths, channelPaths, whileAlive, playRound, startLogin };
}

describe("a wrong value", { concurrency: 2 }, () => {
  test("in an answer of the API or in a message troubles only its own channel", async (t) => {
    const { twitch, channelPaths, whileAlive, playRound, startLogin } = await startShow(t);
    const faults = new Map(faultsAt(channelPaths).map((fault, number) => [twitch.channel(`streamer${number}`), fault]));
    twitch.garble = (json, user) => garbled(json, faults.has(user) ? [faults.get(user)] : []);
    const unconnected = [...faults.keys()];
    for (let count = 0; count < faults.size; count++) await startLogin();
    await whileAlive(() => twitch.waitingCodes().forEach((code) => twitch.authorise(code, unconnected.pop().login)) ?? unconnected.length === 0);

    const untried = () => [...faults].filter(([, { timesSent }]) => timesSent === 0).map(([channel]) => channel);
    await whileAlive(() => playRound(untried()).then(() => untried().length === 0));
    await playRound([...faults.keys()]);
    assert.deepEqual([...faults.values()].filter(({ timesSent }) => timesSent > 200).map(({ path }) => path), [], "asked for again without a pause");
    t.diagnostic(`${faults.size} faults`);
  });

  test("in an answer about a login troubles only that login", async (t) => {
    const { twitch, sound, loginPaths, whileAlive, playRound, startLogin } = await startShow(t);
    const faults = faultsAt(loginPaths);
    const untried = () => faults.filter(({ timesSent }) => timesSent === 0);
    twitch.garble = (json, user) => (user === sound || json?.login === sound.login ? json : garbled(json, untried()));
    let streamers = 0;
    await whileAlive(async () => {
      for (const code of twitch.waitingCodes()) twitch.authorise(code, `streamer${streamers++}`);
      await startLogin();
      return untried().length === 0;
    });
    await playRound([]);
    t.diagnostic(`${faults.length} faults`);
  });
});
