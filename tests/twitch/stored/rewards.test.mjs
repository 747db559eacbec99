import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { eventually } from "../../support/harness.mjs";
import { Refusal } from "../stand-in/common.mjs";
import { becomes, cheerRule, heal, healRule, redemption, startStudio } from "../studio.mjs";

const statuses = (channel) => () => channel.redemptions.map(({ status }) => status);

/** A streamer whose game is listening, and whose rewards are on offer. */
async function startShow(t, entry, options, subscriptions = 1) {
  const whole = { rewards: [heal], rules: [healRule], ...entry };
  const studio = await startStudio(t, whole, options);
  const ada = await studio.streamer("ada", subscriptions);
  const hangUp = await ada.listen();
  await becomes(() => ada.channel.onOffer(), whole.rewards.map(({ title }) => title));
  return { ...studio, ada, channel: ada.channel, hangUp };
}

describe("rewards", { concurrency: 4 }, () => {
  test("saved fulfils, and declined, expired and every turning away refund", async (t) => {
    const titled = (title, more) => ({ ...healRule, where: { "/event/reward/title": title }, ...more });
    const rules = [healRule, titled("Brief", { ttlMs: 1 }), titled("Once", { id: "once", limit: { count: 1 } }), titled("Pot", { id: "pot", goal: { reach: 9 } }), titled("Late", { delayMs: 50 })];
    const rewards = ["Heal", "Brief", "Once", "Pot", "Late", "Idle"].map((title) => ({ title, cost: 1 }));
    const { ada, channel, outbox } = await startShow(t, { rules, rewards });
    channel.addOwnReward("Hydrate");
    for (const title of ["Heal", "Heal", "Once", "Once", "Pot", "Idle", "Hydrate", "Brief", "Late"]) channel.redeem(title, "moth");
    await becomes(statuses(channel), ["UNFULFILLED", "UNFULFILLED", "UNFULFILLED", "CANCELED", "FULFILLED", "CANCELED", "UNFULFILLED", "CANCELED", "UNFULFILLED"]);
    await eventually(async () => (await ada.signals()).length === 5);
    await ada.acknowledge(5, [2]);
    await becomes(statuses(channel), ["FULFILLED", "CANCELED", "FULFILLED", "CANCELED", "FULFILLED", "CANCELED", "UNFULFILLED", "CANCELED", "FULFILLED"]);
    await becomes(outbox, []);
  });

  test("an action may decide otherwise", async (t) => {
    const actions = { keep: { on: { declined: "heal" }, connector: "twitch", do: { redemption: "fulfil", say: "No refund, {values.who}." } }, early: { on: { accepted: "spawn" }, connector: "twitch", do: { redemption: "fulfil" } } };
    const rules = [healRule, { kind: redemption, signal: "spawn" }];
    const { ada, channel } = await startShow(t, { rules, rewards: [heal, { title: "Bat", cost: 1 }] }, { settings: { actions } });
    for (const title of ["Heal", "Bat"]) channel.redeem(title, "moth");
    await becomes(statuses(channel), ["UNFULFILLED", "FULFILLED"]);
    await ada.acknowledge(2, [1, 2]);
    await becomes(() => [statuses(channel)(), channel.said], [["FULFILLED", "FULFILLED"], [{ text: "No refund, Moth." }]]);
  });

  test("they are paused while no game listens, and when the source stops", async (t) => {
    const { ada, channel, hangUp, sourcePids } = await startShow(t);
    hangUp();
    await becomes(() => channel.onOffer(), []);
    await ada.listen();
    await becomes(() => channel.onOffer(), ["Heal"]);
    process.kill(sourcePids()[0], "SIGTERM");
    await becomes(() => channel.onOffer(), []);
  });

  test("what was redeemed in a gap comes once, and is settled", async (t) => {
    const { twitch, ada, channel, killSource } = await startShow(t);
    channel.redeem("Heal", "early");
    await becomes(ada.signals, ["heal Early"]);
    twitch.refusesSockets = true;
    channel.dropSockets();
    const viewers = Array.from({ length: 120 }, (_, number) => `viewer${number}`);
    for (const viewer of viewers) channel.redeem("Heal", viewer);
    twitch.refusesSockets = false;
    await eventually(async () => (await ada.signals()).length > 1);
    killSource();
    channel.redeem("Heal", "late");
    await becomes(ada.signals, ["early", ...viewers, "late"].map((login) => `heal ${twitch.channel(login).name}`));
    await ada.acknowledge(122);
    await becomes(statuses(channel), Array(122).fill("FULFILLED"));
  });

  test("a refund outlives a reset, a cancelling, a removed rule and a signing out", async (t) => {
    const rules = [{ ...healRule, words: ["later"], delayMs: 600_000 }, healRule];
    const { bridge, ada, channel, change, outbox } = await startShow(t, { rules });
    channel.meddle = () => Promise.reject(new Refusal(503, ""));
    for (const input of ["", "", "later", "later"]) channel.redeem("Heal", "moth", input);
    const cancelled = await eventually(async () => (await bridge.admin("GET", "/v1/admin/schedule")).scheduled[1]);
    await ada.acknowledge(1, [1]);
    await bridge.admin("DELETE", `/v1/admin/schedule/${cancelled.id}`);
    bridge.run("player", "reset", ada.link.playerId);
    channel.meddle = undefined;
    await becomes(statuses(channel), Array(4).fill("CANCELED"));

    channel.redeem("Heal", "moth");
    await eventually(async () => (await ada.signals()).length === 4);
    change((entry) => (entry.rules = []));
    channel.withdrawConsent();
    await eventually(async () => (await ada.connections())[0].state === "failed");
    await ada.acknowledge(4, [4]);
    await becomes(async () => (await outbox()).map(({ action, state, reason }) => [action, state, reason]), [["(refund)", "failed", "the channel is not connected"]]);
    await ada.connect("ada");
    await becomes(async () => [statuses(channel)()[4], await outbox()], ["CANCELED", []]);
  });

  test("a streamer's changes stay, the settings' changes arrive, and nothing is deleted", async (t) => {
    const { ada, channel, change, killSource } = await startShow(t, { rewards: [heal, { title: "Bat", cost: 1 }] });
    const listed = () => channel.rewards.map(({ title, cost, is_enabled: isEnabled }) => [title, cost, isEnabled]);
    Object.assign(channel.rewards[0], { title: "Soigner", cost: 7 });
    killSource();
    channel.redeem("Soigner", "moth");
    await becomes(ada.signals, ["heal Moth"]);
    change((entry) => (entry.rewards = [heal, { title: "Rat", cost: 2, cooldownS: 60, color: "#9147FF" }]));
    await becomes(listed, [["Soigner", 7, true], ["Bat", 1, false], ["Rat", 2, true]]);
    assert.deepEqual(channel.rewards[2].global_cooldown_setting, { is_enabled: true, global_cooldown_seconds: 60 });
    change((entry) => (entry.rewards[0].cost = 300));
    await becomes(() => listed()[0], ["Heal", 300, true]);

    await ada.call("DELETE", `connections/${ada.id}`);
    await becomes(() => [channel.tokens.size, channel.onOffer(), statuses(channel)()], [0, [], ["CANCELED"]]);
  });

  test("a title that is taken, or a channel without points, is named and stops nothing else", async (t) => {
    const { twitch, streamer } = await startStudio(t, { rewards: [heal, { title: "Bat", cost: 1 }], rules: [cheerRule, healRule] });
    twitch.channel("ada").addOwnReward("HEAL");
    twitch.channel("bob").isAffiliate = false;
    const [ada, bob] = await Promise.all([streamer("ada", 2), streamer("bob", 2)]);
    await becomes(async () => (await ada.connections())[0].problem, 'Twitch refuses the reward "Heal" (400 CREATE_CUSTOM_REWARD_DUPLICATE_REWARD).');
    await becomes(async () => (await bob.connections())[0].problem, "Twitch gives channel points only to affiliates and partners.");
    await ada.listen();
    bob.channel.cheer("moth", 3);
    await becomes(async () => [ada.channel.onOffer(), await bob.signals()], [["HEAL", "Bat"], ["spawn 3"]]);
  });

  test("a full backlog refunds, and holds up no other channel", async (t) => {
    const { ada, channel, streamer } = await startShow(t, { rules: [healRule, cheerRule] }, { settings: { limits: { eventsPerPlayer: 1 } } }, 2);
    const bob = await streamer("bob", 2);
    for (const viewer of ["first", "second"]) channel.redeem("Heal", viewer);
    bob.channel.cheer("moth", 1);
    await becomes(async () => [await ada.signals(), await bob.signals(), statuses(channel)()], [["heal First"], ["spawn 1"], ["UNFULFILLED", "CANCELED"]]);
  });

  test("a reply goes to its message, is not answered in turn, and is never a command", async (t) => {
    const rules = [{ ...healRule, values: { who: { pointer: "/event/user_input" } }, reply: "{values.who}" }, { kind: "channel.chat.message", reply: "I hear\n  you" }];
    const { channel, outbox } = await startShow(t, { rules }, {}, 2);
    const parent = channel.chat("moth", "hello");
    channel.redeem("Heal", "moth", "!ban ada");
    await eventually(() => channel.said.length >= 2);
    const own = channel.chat("ada", "my own words");
    await eventually(() => channel.said.at(-1).parent === own);
    await becomes(outbox, []);
    assert.deepEqual(channel.said, [{ text: "I hear you", parent }, { text: "» !ban ada", parent: undefined }, { text: "I hear you", parent: own }]);
  });
});
