import assert from "node:assert/strict";
import { execSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { build } from "vite";
import { startVault, webhookAt } from "../actions/vault.mjs";
import { checkBehaviours, webPuppet } from "../behaviours/table.mjs";
import { bin, checkout, eventually, openBrowser, startBridge, stopProcess } from "../browser/harness.mjs";
import { pairPage, shows, startDemo } from "../browser/pages.mjs";
import { launch, scratchFolder, startSite } from "../support/servers.mjs";
import { checkLicences, dist, run, version } from "./packages.mjs";

const tarball = join(dist, `reality-bridge-${version}.tgz`);
const realityGame = (...words) => run(join(bin, "reality-game"), words);

/** A new project that has installed the package. */
function newProject(t) {
  const project = scratchFolder(t);
  writeFileSync(join(project, "package.json"), '{"private": true, "type": "module"}');
  run("npm", ["install", "--offline", "--no-audit", "--no-fund", tarball], { cwd: project });
  return project;
}

const engineOf = (t) => import(pathToFileURL(join(newProject(t), "node_modules/reality-bridge/engine.js")));

/** Each opens the address, and reaches nothing but loopback. */
const browsers = {
  Chromium: async (t, url) => (await (await openBrowser(t)).newPage()).goto(url),
  async Firefox(t, url) {
    const nowhere = await startSite(t);
    nowhere.answer = (response) => response.destroy();
    const browser = {};
    t.after(async () => {
      process.kill(-browser.process.pid, "SIGKILL");
      await once(browser.process, "close");
    });
    const profile = scratchFolder(t);
    const { port } = new URL(nowhere.url);
    const proxies = ["http", "ssl"].flatMap((kind) => [[`network.proxy.${kind}`, "127.0.0.1"], [`network.proxy.${kind}_port`, Number(port)]]);
    const off = ["proxy.failover_direct", "proxy.allow_bypass", "captive-portal-service.enabled", "connectivity-service.enabled"];
    const settings = [["network.proxy.type", 1], ["network.dns.disabled", true], ...proxies, ...off.map((name) => [`network.${name}`, false])];
    writeFileSync(join(profile, "user.js"), settings.map((setting) => `user_pref(${setting.map((part) => JSON.stringify(part))});\n`).join(""));
    const env = { ...process.env, HOME: profile, MOZ_CRASHREPORTER_DISABLE: "1" };
    browser.process = launch(t, "firefox-esr", ["--headless", "--no-remote", "--profile", profile, url], { env, detached: true });
  },
};

test("the npm package in a new Vite project", async (t) => {
  const project = newProject(t);
  checkLicences(join(project, "node_modules/reality-bridge"), "emscripten", "libcxx", "musl");
  t.diagnostic(`${statSync(tarball).size} bytes gzipped`);
  assert.ok(statSync(tarball).size < 500_000);
  for (const example of ["web", "lighthouse"]) cpSync(join(checkout, "examples", example), join(project, example), { recursive: true });
  cpSync(join(checkout, "tests/sdk/web/page.js"), join(project, "page.js"));
  writeFileSync(join(project, "index.html"), '<script type="module" src="page.js"></script>');
  async function bundle(root) {
    await build({ root: join(project, root), logLevel: "error", configFile: false, build: { target: "es2022" } });
    return readdirSync(join(project, root, "dist/assets")).map((name) => extname(name));
  }

  await t.test("has types that the examples pass, and a wrong call does not", () => {
    writeFileSync(join(project, "wrong.js"), '// @ts-expect-error\n(await import("reality-bridge")).linkCode(1);\nexport {};');
    const settings = "--allowJs --checkJs --strict --noEmit --target es2023 --module preserve".split(" ");
    run(join(checkout, "node_modules/.bin/tsc"), [...settings, "page.js", "wrong.js", "web/door.js", "web/adventure.js"], { cwd: project });
  });

  await t.test("brings WebAssembly only with the engine", async () => {
    assert.deepEqual((await bundle("web")).sort(), [".css", ".js"]);
    assert.ok((await bundle(".")).includes(".wasm"));
  });

  for (const [name, open] of Object.entries(browsers)) {
    await t.test(`takes a signal into a save in ${name}, with the client and with the engine`, async (t) => {
      const site = await startSite(t);
      site.answer = (response, { path }) => {
        const file = join(project, "dist", path.split("?")[0]);
        const type = { ".html": "text/html", ".js": "text/javascript" }[extname(file)] ?? "application/octet-stream";
        response.writeHead(200, { "Content-Type": type }).end(existsSync(file) ? readFileSync(file) : "");
      };
      const bridge = await startBridge(t, { origins: [site.url], configure: (config) => (config.signalVersion = 2) });
      const links = [await bridge.pair(), await bridge.pair()];
      for (const { playerId } of links) await bridge.webhook(playerId, "door");
      await open(t, `${site.url}/index.html?${new URLSearchParams({ links: JSON.stringify(links) })}`);
      const outcome = await eventually(() => site.calls.find(({ path }) => path === "/outcome"));
      assert.deepEqual(JSON.parse(outcome.body), { heard: ["hook.door"], door: "open" });
      await eventually(async () => (await bridge.admin("GET", `/v1/admin/players/${links[1].playerId}`)).acked === 1);
    });
  }
});

test("in Node the engine takes signals, reports and resets, and its session replays natively", async (t) => {
  const room = join(checkout, "examples/escape-room/game.json");
  const game = await (await engineOf(t)).createGame(readFileSync(room, "utf8"), { recordsSession: true });
  const site = await startSite(t);
  const actions = { lock: { on: { report: "door" }, webhook: webhookAt(site, "/report") }, buzz: { on: { declined: "keypad" }, webhook: webhookAt(site, "/declined") } };
  const bridge = await startVault(t, { actions }, { manifest: JSON.parse(realityGame("manifest", `--game=${room}`)) });
  const { link } = await bridge.addDevice("--name=room");
  game.start();
  assert.throws(() => game.input({ type: "act", verb: "look", a: "moon" }), /moon/);
  const [saves, statuses, stopper] = [[], [], new AbortController()];
  t.after(() => stopper.abort());
  let resets = 0;
  const write = async (text) => assert.ok(saves.push(text) > 1, "the first write fails");
  const ending = game.follow({ link, write, stop: stopper.signal, onStatus: (status) => statuses.push(status), onReset: () => ++resets });
  for (const signal of ["keypad", "levers", "keypad"]) bridge.run("send", signal, "--player=room");
  await eventually(() => site.calls.length === 3);
  assert.deepEqual(site.calls.map(({ path }) => path).sort(), ["/declined", "/report", "/report"]);
  assert.equal(JSON.parse(saves.at(-1)).state.flags.escaped, true);
  assert.ok(statuses.includes("retrying"));

  const session = join(scratchFolder(t), "session.json");
  writeFileSync(session, game.session());
  assert.match(realityGame("replay", `--game=${room}`, session), new RegExp(`digest ${game.replay(game.session()).digest}`));
  bridge.run("player", "reset", "room");
  await eventually(() => resets === 1);
  await bridge.admin("POST", "/v1/admin/revoke", { playerId: link.playerId });
  assert.equal(await ending, "revoked");
  game.destroy();
  assert.throws(() => game.view(), /NULL/);
});

test("the public sessions give the same digests as natively", { skip: !process.env.REALITY_VECTORS }, async (t) => {
  const { createGame } = await engineOf(t);
  const folder = join(process.env.REALITY_VECTORS, "engine");
  let digests = 0;
  // With another game than its own, a session must fail in the same words.
  for (const name of ["demo", "reference-full", "signals-hall"]) {
    const content = join(folder, `games/${name}.game.json`);
    const game = await createGame(readFileSync(content, "utf8"));
    for (const session of readdirSync(join(folder, "sessions")).filter((file) => file.endsWith(".json")).map((file) => join(folder, "sessions", file))) {
      const { stdout, stderr } = spawnSync(join(bin, "reality-game"), ["replay", `--game=${content}`, session], { encoding: "utf8" });
      let words;
      try {
        const { digest, difference } = game.replay(readFileSync(session, "utf8"));
        words = difference ?? `digest ${digest}`;
        digests += /digest/.test(words);
      } catch (error) {
        words = error.message.replace("session: ", "");
      }
      assert.ok((stdout + stderr).includes(words), `${words} against ${stdout}${stderr}`);
    }
  }
  assert.ok(digests >= 4, `only ${digests} were played`);
});

test("the engine walks, solves, seals and checks as it does natively", async (t) => {
  const { check, createGame } = await engineOf(t);
  const folder = join(checkout, "examples/lighthouse");
  const read = (name) => JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8"));
  const layouts = Object.fromEntries(read("game").rooms.map(({ id }) => [id, read(`layouts/${id}`)]));
  // The run's hashes cover text and numbers that a page converts with its own tables.
  const content = read("game");
  const awkward = ["\ufeffe\u0301\0\u{1d160}\ud800a\u0323\u0307", 0.1, -1e-7, 5e-324, 1.5e21, 2 ** 60, -Number.MAX_VALUE];
  content.start.flags = Object.fromEntries(awkward.map((value, index) => [`awkward${index}`, value]));
  const file = join(scratchFolder(t), "game.json");
  writeFileSync(file, JSON.stringify(content));
  const flags = [`--game=${file}`, `--layouts=${folder}/layouts`];
  const game = await createGame(content, { layouts, answersQuestions: true, run: { category: "any" } });
  game.start();
  assert.equal(game.targetAt(560.5, 200), "stairs");
  assert.equal(game.path("bell").waypoints[1].link, "steps");

  const states = ({ runs }) => runs.map((world) => [world.status, world.states]);
  const solution = game.solve();
  assert.deepEqual(states(solution), states(JSON.parse(realityGame("solve", "--json", ...flags))));
  for (const { act, picks = [] } of JSON.parse(solution.runs[0].witness).session.log.slice(1)) {
    game.input({ type: "act", ...act });
    for (const pick of picks) game.input({ type: "answer", pick });
  }
  assert.equal(game.verify(game.run()).verdict, "valid");
  const sealed = join(scratchFolder(t), "any.wsrun");
  writeFileSync(sealed, game.run());
  assert.match(realityGame("verify", sealed, ...flags), /Verdict: valid/);
  assert.deepEqual(await check(read("game"), { layouts }), { description: 'game "lighthouse" with 3 layouts', errors: [], warnings: [] });
});

test("the public run is valid", { skip: !process.env.REALITY_VECTORS }, async (t) => {
  const read = (name) => readFileSync(join(process.env.REALITY_VECTORS, "engine", name), "utf8");
  const content = JSON.parse(read("games/reference-full.game.json"));
  const layouts = Object.fromEntries(content.rooms.map(({ id }) => [id, JSON.parse(read(`layouts/reference/${id}.json`))]));
  const game = await (await engineOf(t)).createGame(content, { layouts, world: { seed: "WS-2F3F-AFA8" } });
  const sealed = read("speedrun/reference-any.wsrun");
  const { trustedExtensions } = JSON.parse(sealed).fingerprint;
  assert.equal(game.verify(sealed, { fingerprint: { trustedExtensions } }).verdict, "valid");
  game.start();
  assert.match(game.save(), /62c03d816125929fa50deb8bd90db5deebac0758407eb36a970e2afc201d5ea9/);
});

test("demo --stay serves the adventure, which a player finishes with a signal's help", async (t) => {
  const { demo, printed } = await startDemo(t, { REALITY_CORE: join(checkout, "build/sdk-web/sdk") });
  const page = await (await openBrowser(t)).newPage();
  const player = await pairPage(page, printed("Game"), (code) => execSync(printed("Confirm it").replace(/CODE$/, code)));
  const click = async (...ids) => {
    for (const id of ids) await page.click(id.includes(" ") ? `text=${id}` : `#${id}`);
  };
  await click("exit-stairs");
  await shows(page, "story", "The door is in the way");
  execSync(printed("Open the door").replace("PLAYER", player));
  await shows(page, "story", "The bolt slides back");
  await click("exit-path");
  await shows(page, "headline", "The boathouse");
  await page.reload();
  await click("exit-path", "verb-talk", "thing-ferryman", "Where did the old keeper", "Can you spare", "Say no more", "exit-path");
  await click("verb-look", "thing-wreck_board", "verb-open", "thing-store", "verb-give", "item-herring", "thing-gannet", "exit-path", "exit-stairs");
  await click("verb-use", "item-oil", "thing-lamp", "item-key", "thing-clockwork", "item-matches", "thing-lamp");
  await shows(page, "objectives", "✔ Light the lamp");
  await stopProcess(demo, "SIGINT");
});

checkBehaviours("the npm package", (t) => webPuppet(join(newProject(t), "node_modules/reality-bridge/reality-client.js")));
