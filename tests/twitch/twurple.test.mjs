// Twurple is a client that others have written against the real Twitch. It must get along with the stand-in, and with our plan.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ApiClient, HelixEventSubApi } from "@twurple/api";
import { getTokenInfo, RefreshingAuthProvider, revokeToken } from "@twurple/auth";
import { EventSubWsListener } from "@twurple/eventsub-ws";
import { checkout, eventually } from "../support/harness.mjs";
import { startTwitch } from "./stand-in/stand-in.mjs";
import { becomes, startStudio } from "./studio.mjs";

test("Twurple subscribes, moves, refreshes, manages rewards and chats on the stand-in", async (t) => {
  const twitch = await startTwitch({ keepaliveS: 1, clientSecret: "hush" });
  // It has no setting for these addresses that leaves its behaviour as it is.
  const realFetch = fetch;
  t.mock.method(globalThis, "fetch", (url, options) => realFetch(twitch.url + /^https:\/\/(?:id|api)\.twitch\.tv(.*)/.exec(url)[1], options));
  // It remembers each message with a timer of ten minutes, which would keep this process.
  const realTimeout = setTimeout;
  t.mock.method(globalThis, "setTimeout", (run, ms, ...rest) => (ms > 60_000 ? realTimeout(run, ms).unref() : realTimeout(run, ms, ...rest)));
  const post = async (path, fields) => (await realFetch(`${twitch.url}/oauth2/${path}`, { method: "POST", body: new URLSearchParams({ client_id: twitch.clientId, ...fields }) })).json();
  const device = await post("device", { scopes: "bits:read channel:manage:redemptions user:read:chat user:write:chat moderator:read:followers" });
  twitch.authorise(device.user_code, "ada");
  const granted = await post("token", { client_secret: "hush", device_code: device.device_code, grant_type: "urn:ietf:params:oauth:grant-type:device_code" });

  const ada = twitch.channel("ada");
  const authProvider = new RefreshingAuthProvider({ clientId: twitch.clientId, clientSecret: "hush" });
  const token = { accessToken: granted.access_token, refreshToken: granted.refresh_token, expiresIn: granted.expires_in, obtainmentTimestamp: Date.now() };
  assert.equal(await authProvider.addUserForToken(token), ada.id);
  const apiClient = new ApiClient({ authProvider });
  const listener = new EventSubWsListener({ apiClient, url: `${twitch.url.replace("http", "ws")}/ws` });
  // A listener whose socket has gone would reconnect for ever.
  t.after(() => {
    listener.stop();
    return twitch.stop();
  });
  const heard = [];
  listener.onRevoke((subscription, status) => heard.push(status));
  listener.onChannelCheer(ada.id, (event) => heard.push(`${event.userDisplayName} ${event.bits}`));
  listener.onChannelChatMessage(ada.id, ada.id, (event) => heard.push(`${event.chatterName}: ${event.messageText}`));
  listener.onChannelRedemptionAdd(ada.id, (event) => heard.push(`${event.rewardTitle} ${event.input} ${event.status}`));
  const follows = listener.onChannelFollow(ada.id, ada.id, () => {});
  let made = 0;
  listener.onSubscriptionCreateSuccess(() => made++);
  listener.start();
  await eventually(() => made === 4);
  follows.stop();
  await eventually(() => ada.subscriptions().length === 3);

  ada.expireTokens();
  const points = apiClient.channelPoints;
  const reward = await points.createCustomReward(ada.id, { title: "Heal", cost: 5, globalCooldown: 60, userInputRequired: true });
  assert.deepEqual([ada.refreshes, reward.globalCooldown, reward.maxRedemptionsPerStream, reward.autoFulfill], [1, 60, null, false]);
  const [first] = Array.from({ length: 3 }, (_, count) => ada.redeem("Heal", "moth", `${count}`));
  const [refunded] = await points.updateRedemptionStatusByIds(ada.id, reward.id, [first.id], "CANCELED");
  const page = await points.getRedemptionsForBroadcaster(ada.id, reward.id, "UNFULFILLED", { limit: 1 });
  const rest = await points.getRedemptionsForBroadcaster(ada.id, reward.id, "UNFULFILLED", { after: page.cursor });
  assert.deepEqual([refunded.isCanceled, page.data[0].userInput, rest.data.map((each) => each.userInput)], [true, "1", ["2"]]);
  await points.updateCustomReward(ada.id, reward.id, { isPaused: true });
  assert.deepEqual((await points.getCustomRewards(ada.id, true)).map((each) => each.isPaused), [true]);

  const [session] = ada.sessions;
  const before = session.socket;
  twitch.events.move(ada);
  await eventually(() => session.socket !== before && twitch.socketCount() === 1);
  ada.cheer("moth", 100);
  assert.ok((await apiClient.chat.sendChatMessage(ada.id, "hello")).isSent);
  twitch.events.revoke(ada, "version_removed", "channel.cheer");
  await becomes(() => heard, ["Heal 0 unfulfilled", "Heal 1 unfulfilled", "Heal 2 unfulfilled", "Moth 100", "ada: hello", "version_removed"]);

  listener.stop();
  const { accessToken } = await authProvider.getAccessTokenForUser(ada.id);
  assert.equal((await getTokenInfo(accessToken)).userName, "ada");
  await revokeToken(twitch.clientId, accessToken);
  await assert.rejects(getTokenInfo(accessToken), /Invalid token/);
});

test("each kind that the manual lists has the version, condition and scope that Twurple gives it", async (t) => {
  const theirs = new Map();
  const recorder = new HelixEventSubApi({ _getUserIdFromRequestContext: (id) => id });
  recorder.createSubscription = (type, version, condition, transport, user, scopes = [""]) => {
    const keys = Object.keys(condition).filter((key) => condition[key]);
    theirs.set(`${type} ${version} ${keys}`, scopes);
  };
  for (const name of Object.getOwnPropertyNames(HelixEventSubApi.prototype).filter((each) => each.startsWith("subscribeTo"))) {
    await recorder[name]("1", { method: "websocket" }).catch(() => {});
  }

  const manual = readFileSync(join(checkout, "docs/sources/twitch-live.md"), "utf8");
  const rows = [...manual.split("## Events")[1].split("\n## ")[0].matchAll(/^\| `([\w.]+)` \| (.*) \| `?([\w:]*)`? ?\|$/gm)];
  const listed = rows.flatMap(([, prefix, endings, scope]) => endings.match(/[\w.]+/g).map((ending) => [prefix + ending, scope]));
  const { bridge } = await startStudio(t, { remote: true, rules: listed.map(([kind]) => ({ kind, signal: "spawn" })) });
  const headers = { Authorization: `Bearer ${bridge.run("grant", "--connector=twitch").trim()}` };
  const { subscriptions } = (await (await fetch(`${bridge.url}/v1/connectors/twitch/work`, { headers })).json()).plan;
  assert.ok(listed.length > 50);
  const unknown = listed.filter(([kind, listedScope]) => {
    const { version, condition, scope } = subscriptions[kind];
    assert.equal(scope, listedScope, kind);
    return !theirs.get(`${kind} ${version} ${condition}`)?.includes(scope);
  });
  // Twitch's own list has this one, which is newer than Twurple.
  assert.deepEqual(unknown.map(([kind]) => kind), ["channel.custom_power_up_redemption.add"]);
});
