import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { bin, eventually, isOnPostgres } from "../../support/harness.mjs";
import { launch, scratchFolder } from "../../support/servers.mjs";
import { becomes, cheerRule, heal, healRule, manifest, startStudio } from "../studio.mjs";

const refusalOf = async (response) => `${response.status} ${(await response.json()).error}`;

describe("connections", { concurrency: 4 }, () => {
  test("the operator connects a channel for a player, lists it and ends it", async (t) => {
    const { twitch, bridge, gameOf } = await startStudio(t);
    const game = gameOf(await bridge.pair((code) => bridge.run("pair", code, "--name=studio")));
    const login = launch(t, join(bin, "reality-bridge"), ["connector", "login", "twitch", "--player=studio", `--dir=${bridge.dir}`], { env: bridge.env });
    const [, url, code] = await eventually(() => /Open (\S+)\nCode: (\w+)/.exec(login.output));
    assert.ok(url.startsWith(`${twitch.url}/activate`));
    twitch.authorise(code, "ada");
    await eventually(() => login.exitCode === 0 && /connected ada, for studio/.test(login.output));
    const ada = twitch.channel("ada");
    await eventually(() => ada.subscriptions().length === 1);
    ada.cheer("moth", 5);
    await becomes(game.signals, ["spawn 5"]);
    assert.match(bridge.run("connector", "accounts", "twitch"), /connected +ada +studio/);
    assert.match(bridge.run("player", "find", "--connector=twitch", `--sender=${ada.id}`), /studio/);

    bridge.run("connector", "logout", "twitch", "Ada");
    await becomes(() => [ada.tokens.size, twitch.socketCount(), bridge.run("connector", "accounts", "twitch").slice(0, 10)], [0, 0, "No account"]);
    assert.match(bridge.runForErrors("connector", "login", "mail"), /No connector of this name connects accounts/);
  });

  test("a channel without a player goes by its rules, and one that reaches others is the operator's alone", async (t) => {
    const { twitch, bridge, gameOf } = await startStudio(t, { rules: [{ ...cheerRule, to: "everyone" }] });
    const game = gameOf(await bridge.pair());
    assert.equal(await refusalOf(await game.call("POST", "connections", { connector: "twitch" })), "403 connect");
    await bridge.admin("POST", "/v1/admin/connections", { connector: "twitch" });
    twitch.authorise(await eventually(() => twitch.waitingCodes()[0]), "ada");
    await eventually(() => twitch.channel("ada").subscriptions().length === 1);
    twitch.channel("ada").cheer("moth", 5);
    await becomes(game.signals, ["spawn 5"]);
  });

  test("a player sees and ends only their own, and a channel goes to whoever connected it last", async (t) => {
    const { bridge, gameOf, streamer } = await startStudio(t);
    const [ada, other] = [await streamer("ada"), gameOf(await bridge.pair())];
    assert.deepEqual(await other.connections(), []);
    assert.equal(await refusalOf(await other.call("DELETE", `connections/${ada.id}`)), "404 connection");
    assert.equal(await refusalOf(await gameOf({ capability: "guess" }).call("POST", "connections", { connector: "twitch" })), "401 capability");

    const [earlier] = ada.channel.sessions;
    await other.connect("ada");
    await eventually(() => ada.channel.tokens.size === 1 && !ada.channel.sessions.has(earlier) && ada.channel.subscriptions().length === 1);
    ada.channel.cheer("moth", 1);
    await becomes(other.signals, ["spawn 1"]);
    assert.deepEqual([await ada.connections(), await ada.signals()], [[], []]);
  });

  test("a game pairs by its channel only where that is allowed, and a second device finds the same player", async (t) => {
    const { twitch, bridge, change } = await startStudio(t);
    const claimHash = createHash("sha256").update("secret").digest("hex");
    const begin = () => fetch(`${bridge.url}/v1/pairings`, { method: "POST", body: JSON.stringify({ gameId: manifest.gameId, claimHash, connector: "twitch" }) });
    assert.equal(await refusalOf(await begin()), "403 connect");
    change((entry) => (entry.whoConnects = "anyone"));
    async function pairAs(login) {
      const { code } = await (await begin()).json();
      const ask = async () => (await fetch(`${bridge.url}/v1/pairings/${code}`, { headers: { Authorization: "Bearer secret" } })).json();
      twitch.authorise(await eventually(async () => (await ask()).connection.code), login);
      return eventually(async () => (await ask()).playerId);
    }
    const [first, stranger] = await Promise.all([pairAs("ada"), pairAs("bob")]);
    assert.notEqual(first, stranger);
    assert.equal(await pairAs("ada"), first);
  });

  test("logins are limited, a wrong application and a late code fail by name, and a login outlives the source", async (t) => {
    const { twitch, bridge, gameOf, change, killSource } = await startStudio(t, {}, { settings: { limits: { loginsPerClient: 3 } } });
    const game = gameOf(await bridge.pair());
    const { code } = await game.startLogin();
    killSource();
    twitch.authorise(code, "ada");
    await eventually(() => twitch.channel("ada").subscriptions().length === 1);

    twitch.clientId = "another";
    change((entry) => (entry.clientId = "another"));
    await eventually(() => bridge.log.includes("source.stopped"));
    assert.match((await game.startLogin()).problem, /refuses the game's application \(400 invalid client\)/);
    change((entry, config) => (config.limits.pairingMs = 0));
    assert.equal((await game.startLogin()).problem, "The code was not entered in time.");
    assert.deepEqual((await game.connections()).map(({ state }) => state), ["connected", "failed"]);
    assert.equal(await refusalOf(await game.call("POST", "connections", { connector: "twitch" })), "429 rate");
  });

  test("a new token is committed before it is used, and none is in the clear", async (t) => {
    const { bridge, streamer, killSource, sourcePids } = await startStudio(t, { clientSecret: "hush" }, { standIn: { clientSecret: "hush" } });
    const ada = await streamer("ada");
    const secrets = [];
    for (let round = 1; round <= 4; round++) {
      secrets.push(...[...ada.channel.tokens].flatMap(({ access, refresh }) => [access, refresh]));
      ada.channel.expireTokens();
      // The first call that carries the new token.
      ada.channel.meddle = () => {
        ada.channel.meddle = undefined;
        return killSource();
      };
      ada.channel.dropSockets();
      await eventually(() => sourcePids().length === round + 1 && ada.channel.subscriptions().length === 1 && ada.channel.validations > round);
      assert.equal(ada.channel.refreshes, round);
    }
    const files = readdirSync(bridge.dir, { withFileTypes: true }).filter((each) => each.isFile());
    const written = bridge.log + JSON.stringify(await ada.connections()) + files.map(({ name }) => readFileSync(join(bridge.dir, name), "latin1")).join("");
    assert.deepEqual(secrets.filter((secret) => written.includes(secret)), []);
  });

  test("a restore keeps the tokens that are newer than its backup", { skip: isOnPostgres }, async (t) => {
    const { bridge, streamer } = await startStudio(t);
    const ada = await streamer("ada");
    const backup = join(scratchFolder(t), "backup");
    bridge.run("backup", `--out=${backup}`);
    ada.channel.expireTokens();
    ada.channel.dropSockets();
    await eventually(() => ada.channel.refreshes === 1 && ada.channel.subscriptions().length === 1);
    await bridge.kill();
    await eventually(() => ada.channel.subscriptions().length === 0);
    bridge.run("restore", `--from=${backup}`, "--mode=merge", "--force");
    await bridge.start();
    await eventually(() => ada.channel.subscriptions().length === 1);
  });

  test("erasing or revoking a player revokes their token", async (t) => {
    const { bridge, streamer } = await startStudio(t);
    const [ada, bob] = await Promise.all([streamer("ada"), streamer("bob")]);
    ada.channel.expireTokens();
    await bridge.admin("DELETE", `/v1/admin/players/${ada.link.playerId}`);
    await bob.call("POST", "unlink", {});
    await becomes(async () => [ada.channel.tokens.size, bob.channel.tokens.size, await bridge.admin("GET", "/v1/admin/connections")], [0, 0, { connections: [] }]);
  });

  test("a game on a second instance resumes the rewards, and that instance takes the channel over", { skip: !isOnPostgres }, async (t) => {
    const { bridge, streamer } = await startStudio(t, { rewards: [heal], rules: [healRule] });
    const ada = await streamer("ada");
    const second = launch(t, ...bridge.commandOfCopy(join(bridge.dir, "../second")));
    bridge.url = `http://${await eventually(() => /127\.0\.0\.1:\d+(?=\D)/.exec(second.output + second.errors)?.[0])}`;
    await ada.listen();
    await becomes(() => ada.channel.onOffer(), ["Heal"]);
    await bridge.kill();
    const missed = ada.channel.redeem("Heal", "moth");
    await becomes(ada.signals, ["heal Moth"]);
    await ada.acknowledge(1);
    await becomes(() => missed.status, "FULFILLED");
    second.kill("SIGKILL");
  });
});
