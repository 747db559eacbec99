import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { bin, checkout, eventually, openBrowser, serveFolder, startBridge, stopProcess } from "./harness.mjs";

const shows = (page, id, text) => page.locator(`#${id}`, { hasText: text }).waitFor();

async function pairPage(page, url, confirm) {
  await page.goto(url);
  await page.getByRole("button", { name: "Pair" }).click();
  await shows(page, "code", /\w{8}/);
  confirm(await page.textContent("#code"));
  await shows(page, "status", "Listening to");
  return page.textContent("#player");
}

test("the example page", async (t) => {
  const origin = await serveFolder(t, "examples/web");
  const bridge = await startBridge(t, { origins: [origin], configure: (config) => (config.signalVersion = 2) });
  const browser = await openBrowser(t);
  let page = await browser.newPage();
  const player = await pairPage(page, `${origin}/?bridge=${bridge.url}/`, (code) => bridge.run("pair", code));
  const acknowledged = async () => (await bridge.admin("GET", `/v1/admin/players/${player}`)).acked;
  let rings = 0;
  const ring = async () => (await bridge.webhook(player, "bell", `ring-${++rings}`)).sequence;
  async function settles(sequence) {
    await eventually(async () => (await acknowledged()) === sequence);
    await shows(page, "cursor", new RegExp(`^${sequence}$`));
    assert.equal(await page.textContent("#rings"), String(rings));
    assert.equal(await page.textContent("#openings"), "1");
  }

  await t.test("opens its door once across reloads", async () => {
    assert.equal(await page.textContent("#headline"), "The door is shut");
    await bridge.webhook(player, "door");
    await settles(await ring());
    await page.reload();
    await settles(await ring());
  });

  await t.test("applies once with two tabs, and the second takes over", async () => {
    const first = page;
    page = await browser.newPage();
    await page.goto(origin);
    await settles(await ring());
    await shows(page, "status", "Another tab");
    await first.close();
    await settles(await ring());
  });

  await t.test("outlives a killed bridge", async () => {
    await bridge.kill();
    await bridge.start();
    await settles(await ring());
  });

  await t.test("follows a rotation", async () => {
    bridge.run("rotate", "--keep-days=0");
    await settles(await ring());
  });

  await t.test("never acknowledges a failed save", async () => {
    const before = await acknowledged();
    await page.evaluate(() => {
      IDBObjectStore.prototype.put = function () {
        this.transaction.abort();
      };
    });
    const sequence = await ring();
    await shows(page, "cause", "could not be saved");
    await page.waitForResponse(/v1\/events/);
    assert.equal(await acknowledged(), before);
    await page.reload();
    await settles(sequence);
  });

  await t.test("refuses a forged signal", async () => {
    const { acked, signals } = await bridge.admin("GET", `/v1/admin/players/${player}`);
    const [header, payload, signature] = signals.at(-1).jws.split(".");
    const forged = Buffer.from(JSON.stringify({ ...JSON.parse(Buffer.from(payload, "base64url")), sequence: acked + 1 }));
    const body = `data: ${header}.${forged.toString("base64url")}.${signature}\n\n`;
    await page.route(/v1\/events/, (route) => route.fulfill({ body, headers: { "Access-Control-Allow-Origin": origin } }));
    await page.reload();
    await shows(page, "cause", "refused: signature");
    await settles(acked);
    await page.unrouteAll();
  });

  await t.test("skips undeclared signals, and drops a silent stream", async () => {
    const other = await browser.newPage();
    await other.goto(`${origin}/style.css`);
    await page.close();
    const outcome = await other.evaluate(async () => {
      const { follow } = await import("./reality-client.js");
      const stopper = new AbortController();
      const seen = { cursor: 0, signals: [] };
      await follow({
        link: JSON.parse(localStorage.getItem("lighthouse:reality-link")),
        gameId: "lighthouse",
        signals: ["hook.door"],
        silenceMs: 300,
        stop: stopper.signal,
        load: async () => seen,
        save: async ({ cursor }, signals) => {
          seen.cursor = cursor;
          seen.signals.push(...signals.map(({ signal }) => signal));
        },
        onStatus: (_, cause) => seen.cursor > 0 && /silent/.test(cause?.message) && stopper.abort(),
      });
      return seen;
    });
    assert.deepEqual(outcome, { cursor: rings + 1, signals: ["hook.door"] });
    page = other;
  });

  await t.test("offers to pair when the player is revoked", async () => {
    await bridge.admin("POST", "/v1/admin/revoke", { playerId: player });
    await page.goto(origin);
    await shows(page, "status", "The link has ended");
  });
});

test("the commands that demo --stay prints open the door", async (t) => {
  const demo = spawn(`${checkout}/scripts/demo.sh`, ["--stay"], { env: { ...process.env, REALITY_BIN: bin } });
  t.after(() => stopProcess(demo));
  let output = "";
  demo.stdout.on("data", (text) => (output += text));
  demo.stderr.pipe(process.stderr);
  const folder = await eventually(() => {
    assert.equal(demo.exitCode, null, output);
    return /and deletes (.+)\.\n/.exec(output)?.[1];
  });
  const printed = (label) => new RegExp(`^  ${label}  +(.+)`, "m").exec(output)[1];

  const page = await (await openBrowser(t)).newPage();
  const player = await pairPage(page, printed("Game"), (code) => execSync(printed("Confirm it").replace(/CODE$/, code)));
  execSync(printed("Open the door").replace("PLAYER", player));
  await shows(page, "headline", "The door is open");

  const headers = { Authorization: `Bearer ${String(execSync(printed("Operator token"))).trim()}` };
  assert.equal((await fetch(new URL("/v1/admin/status", printed("Console")), { headers })).status, 200);
  assert.equal((await fetch(printed("Console"))).status, 200);

  await stopProcess(demo, "SIGINT");
  assert.equal(existsSync(folder), false);
  await assert.rejects(fetch(printed("Game")));
});
