// What every client must do. Each has a "puppet", the same small game: `PUPPET VERB FOLDER [WORD…]`.
//
//   pair ADDRESS [CA_FILE]       prints `code CODE`, and writes link.json
//   link-code, senders, drop ID  print `code CODE`, and `sender ID CONNECTOR` for each
//   pair-by ADDRESS              the same by the connector `twitch`, and prints `code CODE URL`
//   connect NAME, connections, end ID   print `code CODE URL`, and `connection ID CONNECTOR STATE ACCOUNT PROBLEM` for each
//   play [relink]                prints `signal COUNT WHO`, and `status NAME[ polling][ rejected], skipped N`
//
// The game adds up each knock's count, declines a count of 0, and reports one of 100 or more. saves/save.txt begins
// `SUM CURSOR PLAYER`. A puppet that fails prints `failed REASON`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { checkout, eventually } from "../support/harness.mjs";
import { startTwitch } from "../twitch/stand-in/stand-in.mjs";
import { startWorld } from "./world.mjs";

export const puppetSource = (name) => join(checkout, "tests/behaviours/puppets", name);

/** `fetch` cannot pin a key, and Node takes its authorities from the environment. */
export const webPuppet = (client) => ({ command: [process.execPath, puppetSource("puppet.mjs")], env: { CLIENT: client }, usesFetch: true });

const isStream = ({ url }) => url.startsWith("/v1/events");
const refuse = (response, status, body) => response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));

const behaviours = {
  async "pairs, and applies each signal once with its values, across a crash of either side"(world) {
    await world.pair();
    world.knock(1, "--value=who=Zoë 灯");
    const game = world.start("play");
    await game.says(/signal 1 Zoë 灯/);
    await world.settles(1, 1);
    await game.crash();
    world.knock(2);
    world.start("play");
    await world.settles(3, 2);
    await world.bridge.kill();
    await world.bridge.start();
    world.knock(4);
    await world.settles(7, 3);
  },

  async "acknowledges nothing that it could not save"(world) {
    await world.link();
    const saves = join(world.folder, "saves");
    renameSync(saves, `${saves}.away`);
    world.knock(5);
    await world.start("play").says(/signal 5[^]*status retrying/);
    assert.equal(await world.acknowledged(), 0);
    renameSync(`${saves}.away`, saves);
    await world.settles(5, 1);
  },

  async "declines, and sends a report that waited in the save once"(world) {
    await world.link();
    world.proxy.meddle = ({ url }, response) => url === "/v1/reports" && refuse(response, 503, {});
    for (const count of [0, 100]) world.knock(count);
    const game = world.start("play");
    await world.settles(100, 2);
    await eventually(() => world.proxy.paths.includes("/v1/reports"));
    await game.crash();
    world.proxy.meddle = () => false;
    world.start("play");
    await eventually(() => world.site.calls.length === 3);
    assert.deepEqual(world.site.calls.map(({ path, body }) => `${path} ${JSON.parse(body).data.values.count}`).sort(), ["/declined 0", "/report 100", "/saved 100"]);
  },

  async "polls behind a proxy that buffers"(world) {
    await world.link();
    world.proxy.meddle = isStream;
    world.knock(1);
    await world.start("play").says(/status open polling/);
    world.knock(2);
    await world.settles(3, 2);
  },

  async "polls behind a proxy that refuses streams"(world) {
    await world.link();
    world.proxy.meddle = (request, response) => isStream(request) && refuse(response, 403, {});
    await world.start("play").says(/status open polling/);
    world.knock(2);
    await world.settles(2, 1);
  },

  async "passes, and tells of, a signal that is undeclared or has expired"(world) {
    await world.link();
    world.bridge.run("send", "wave", `--player=${world.player()}`);
    world.knock(9, "--ttl-ms=1");
    const expiresAt = Date.now() + 1;
    await eventually(() => Date.now() > expiresAt);
    world.knock(1);
    await world.start("play").says(/skipped 2/);
    await world.settles(1, 3);
  },

  async "refuses a forged signal, and takes the real one later"(world) {
    await world.link();
    world.proxy.rewrite = (text) => text.replace(/^(data: [\w-]+\.[\w-]+\.)(.)/m, (_, signed, first) => signed + (first === "A" ? "B" : "A"));
    world.knock(3);
    const game = world.start("play");
    await eventually(() => world.proxy.paths.filter((url) => isStream({ url })).length >= 2);
    assert.doesNotMatch(game.output, /^signal/m);
    world.proxy.rewrite = (text) => text;
    await world.settles(3, 1);
  },

  async "goes on from a bridge that is behind its save"(world) {
    await world.link();
    world.knock(1);
    const game = world.start("play");
    await world.settles(1, 1);
    await game.crash();
    writeFileSync(world.savePath, readFileSync(world.savePath, "utf8").replace("1 1 ", "1 50 "));
    world.start("play");
    await eventually(() => world.saved()[1] === 1);
    world.knock(2);
    await world.settles(3, 2);
  },

  async "keeps another player's save until it is told to relink"(world) {
    await world.link();
    world.knock(1);
    let game = world.start("play");
    await world.settles(1, 1);
    await game.crash();
    await world.link();
    for (const count of [2, 4]) world.knock(count);
    game = world.start("play");
    await game.says(/status mismatch/);
    await game.crash();
    assert.deepEqual(world.saved(), [1, 1]);
    world.start("play", "relink");
    await world.settles(7, 2);
  },

  async "starts afresh at a reset"(world) {
    await world.link();
    world.knock(5);
    world.start("play");
    await world.settles(5, 1);
    world.bridge.run("player", "reset", world.player());
    world.knock(2);
    await world.settles(2, 3);
  },

  async "gives up its link only when the bridge has ended it"(world) {
    await world.link();
    world.proxy.meddle = ({ headers }, response) => headers.authorization && refuse(response, 401, { error: "capability", reason: "unknown" });
    const game = world.start("play");
    await game.says(/status retrying rejected/);
    world.proxy.meddle = () => false;
    world.knock(1);
    await world.settles(1, 1);
    await world.bridge.admin("POST", "/v1/admin/revoke", { playerId: world.player() });
    await game.says(/status revoked/);
  },

  async "links a sender, gets its player back through it, and drops it"(world) {
    await world.link();
    const player = world.player();
    world.knock(1);
    const game = world.start("play");
    await world.settles(1, 1);
    await game.crash();
    assert.equal(await world.say("ada", `link ${/code (\w{8})/.exec(await world.run("link-code"))[1]}`), "linked");
    await world.pair((code) => world.say("ada", `link ${code}`));
    assert.equal(world.player(), player);
    const [, id] = /^sender (\S+) chat\n$/.exec(await world.run("senders"));
    assert.equal(await world.run("drop", id), "");
    assert.equal(await world.say("ada", "knock"), "not-linked");
    assert.match(await world.run("drop", id), /^failed .*sender/);
  },

  async "pairs by connecting a channel, connects another, and ends that"(world, t) {
    const twitch = await startTwitch();
    t.after(twitch.stop);
    const options = { clientId: twitch.clientId, standIn: twitch.url, whoConnects: "anyone" };
    world.bridge.run("connector", "add", "twitch-live", "twitch", `--options=${JSON.stringify(options)}`, "--kind=channel.cheer", "--signal=knock");
    const answerCode = async (answer, ...words) => {
      const game = world.start(...words);
      const [, code, url] = await game.says(/code (\w{8}) (\S+)\s/);
      assert.equal(url, `${twitch.url}/activate?public=true&device-code=${code}`);
      answer(code);
      await game.closed;
      return game.output;
    };
    await answerCode((code) => twitch.authorise(code, "ada"), "pair-by", world.proxy.url);
    assert.match(await world.run("connections"), /^connection \S+ twitch connected ada \n$/);
    assert.match(await answerCode(twitch.decline, "connect", "twitch"), /failed .*declined/);
    const [, id] = /connection (\S+) twitch connected bob/.exec(await answerCode((code) => twitch.authorise(code, "bob"), "connect", "twitch"));
    assert.equal(await world.run("end", id), "");
    assert.equal(await world.run("connections"), "");
    await eventually(() => twitch.channel("ada").tokens.size + twitch.channel("bob").tokens.size === 0);
    assert.match(await world.run("connect", "chat"), /^failed .*connects accounts/);
  },
};

/** A bridge with a certificate of its own making. */
async function startLan(t, puppet) {
  const flags = [];
  let printed;
  const prepare = (bridge) => {
    printed = bridge.run("certificate", "localhost,127.0.0.1");
    flags.push(...printed.match(/--tls-\S+/g));
  };
  const world = await startWorld(t, puppet, { flags, prepare });
  const { port } = new URL(world.bridge.url);
  const pinned = printed.trim().split("\n").at(-1).replace("8787", port);
  return Object.assign(world, { port, pinned, address: pinned.split("#")[0], certificate: join(world.bridge.dir, "tls.crt") });
}

/** Once paired, the game hears the bridge, tells nothing to a server that takes its place, and hears the bridge again. */
async function checkTrust(t, world) {
  world.knock(1);
  world.start("play");
  await eventually(() => world.saved()[0] === 1);
  await world.bridge.kill();
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  const made = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-", ...subject];
  const pem = execFileSync("openssl", made, { stdio: "pipe" });
  let connections = 0;
  const heard = [];
  const impostor = createServer({ key: pem, cert: pem }, ({ headers, url }, response) => heard.push(`${url} ${headers.authorization}`) && response.end());
  t.after(() => impostor.close().closeAllConnections());
  await once(impostor.on("connection", () => ++connections).listen(world.port, "127.0.0.1"), "listening");
  await eventually(() => connections >= 2);
  impostor.close().closeAllConnections();
  assert.deepEqual(heard.filter((request) => request !== "/ undefined"), []);
  await world.bridge.start();
  world.knock(2);
  await eventually(() => world.saved()[0] === 3);
}

const onLan = {
  async "trusts a bridge by a CA file, and not without"(t, world, puppet) {
    assert.match(await world.run("pair", world.address), /^failed .*certificate/);
    if (puppet.usesFetch) world.env = { NODE_EXTRA_CA_CERTS: world.certificate };
    await world.pair(undefined, world.address, world.certificate);
    await checkTrust(t, world);
  },

  async "trusts a bridge by the pin in its address, and by no other"(t, world, puppet) {
    if (puppet.usesFetch) return t.skip("fetch cannot pin a key");
    assert.match(await world.run("pair", `${world.address}#pin=${"A".repeat(43)}`), /^failed .*pinned/);
    await world.pair(undefined, world.pinned);
    // A new certificate keeps the key, and so the pin.
    assert.ok(world.bridge.run("certificate", "bridge.local").includes(world.pinned.split("#")[1]));
    await checkTrust(t, world);
  },
};

/** `puppet` has a `command` and perhaps an `env`. It may be a function of the test's context that gives those. */
export function checkBehaviours(client, puppet) {
  test(`the behaviours of ${client}`, { concurrency: 5 }, async (all) => {
    const made = typeof puppet === "function" ? await puppet(all) : puppet;
    await Promise.all([
      ...Object.entries(onLan).map(([name, check]) => all.test(name, async (t) => check(t, await startLan(t, made), made))),
      ...Object.entries(behaviours).map(([name, check]) => all.test(name, async (t) => check(await startWorld(t, made), t))),
    ]);
  });
}
