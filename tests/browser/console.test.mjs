// The console in Chromium, against a real bridge. With REALITY_SCREENSHOTS set, pictures of each view go there.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openBrowser, serveFolder, startBridge } from "./harness.mjs";

const markup = "<img src=x onerror=alert(1)><b>bold</b>";

function addConnectors(config) {
  const rules = [{ kind: "pressed", to: "everyone", signal: "hook.bell" }];
  const printing = (event) => ["sh", "-c", 'echo "$0"; exec sleep 600', JSON.stringify(event)];
  config.connectors = {
    sensor: { type: "exec", command: printing({ id: "1", kind: markup }), rules },
    broken: { type: "program", command: ["sh", "-c", 'echo "$0" >&2; exit 1', markup], rules },
  };
}

/** Collects what must never happen on the page. */
function watchForFaults(page, bridge) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    if (request.url().includes(bridge.token) || new URL(request.url()).origin !== bridge.url) faults.push(request.url());
  });
  return faults;
}

/** Checks that the view fits a desktop and a phone. */
async function inspect(page, name) {
  for (const width of [390, 1280]) {
    await page.setViewportSize({ width, height: 720 });
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width, `${name} scrolls sideways`);
    if (!process.env.REALITY_SCREENSHOTS) continue;
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      const path = join(process.env.REALITY_SCREENSHOTS, `${name}-${width}-${colorScheme}.png`);
      await page.screenshot({ path, fullPage: true });
    }
  }
}

test("the console", async (t) => {
  const origin = await serveFolder(t, "examples/web");
  const bridge = await startBridge(t, { origins: [origin], configure: addConnectors });
  const browser = await openBrowser(t);
  const page = await browser.newPage();
  const faults = watchForFaults(page, bridge);
  const see = (text) => page.getByText(text).first().waitFor();
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const open = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
  const row = (text) => page.getByRole("row").filter({ hasText: text });
  const pair = async (code, name) => (await bridge.admin("POST", `/v1/admin/pairings/${code}/confirm`, { name })).playerId;
  const pairWithoutGame = async (name) =>
    pair((await bridge.admin("POST", "/v1/pairings", { gameId: "lighthouse" })).code, name);
  let keeper;

  await t.test("signs in by keyboard with the right token only", async () => {
    await page.goto(`${bridge.url}/console`);
    await page.getByLabel("Operator token").fill("wrong");
    await page.keyboard.press("Enter");
    await see("does not know that operator token");
    await inspect(page, "sign-in");
    await page.getByLabel("Operator token").fill(` ${bridge.token} `);
    await page.keyboard.press("Enter");
    await see("No player yet");
  });

  await t.test("shows markup in an error and in an event as text", async () => {
    for (const view of ["Connectors", "Activity"]) {
      await open(view);
      await page.getByRole("heading", { name: view }).waitFor();
      await see(markup);
      assert.equal(await page.locator("main img, main b").count(), 0);
    }
  });

  await t.test("shows a webhook as it arrives and filters", async () => {
    const game = await browser.newPage();
    await game.goto(`${origin}/?bridge=${bridge.url}`);
    await game.getByRole("button", { name: "Pair" }).click();
    keeper = { game, id: await pair(await game.locator("#code", { hasText: /\w{8}/ }).textContent(), "keeper") };
    await bridge.webhook(keeper.id, "bell");
    await row("hook.bell").getByText(keeper.id).waitFor();
    await inspect(page, "activity");
    await page.getByLabel("Outcome").selectOption("no-rule");
    await row("hook.bell").waitFor({ state: "detached" });
    assert.equal(await row("no-rule").count(), 1);
  });

  await t.test("finds the player and sends a signal that opens the door and is saved", async () => {
    await pairWithoutGame("visitor");
    await open("Players");
    await see("visitor");
    await inspect(page, "players");
    await page.getByLabel("Find a player").fill("kee");
    await row("visitor").waitFor({ state: "detached" });
    await page.getByRole("link", { name: "keeper" }).click();
    await keeper.game.getByText("The door is shut").waitFor();
    await page.getByRole("combobox", { name: "Signal" }).selectOption("hook.door");
    await press("Send signal");
    await keeper.game.getByText("The door is open").waitFor();
    await row("hook.door").getByRole("img", { name: "saved" }).waitFor();
    await inspect(page, "player");
    await open("Overview");
    await page.getByRole("img", { name: /Accepted 2, Delivered \d+, Acknowledged 2/ }).waitFor();
    await inspect(page, "overview");
  });

  await t.test("tries a sample", async () => {
    await open("Connectors");
    await page.getByRole("combobox").selectOption("sensor");
    await page.getByLabel("Sample").fill('{"id": "2", "kind": "pressed"}');
    await press("Try it");
    await see("This would send hook.bell");
    await inspect(page, "connectors");
  });

  await t.test("schedules a broadcast and cancels it", async () => {
    await open("Signals");
    await page.getByLabel("When").fill(`${new Date().getFullYear() + 2}-01-01T09:00`);
    await press("Send to everyone");
    await row("Everyone").waitFor();
    await inspect(page, "signals");
    await press("Cancel…");
    await press("Cancel it");
    await see("Nothing is scheduled");
  });

  await t.test("explains a waiting signal and exports and revokes and deletes its player", async () => {
    const id = await pairWithoutGame("leaver");
    await bridge.webhook(id, "door");
    await page.goto(`${bridge.url}/console#players/${id}`);
    await see("The game is not listening");
    const [download] = await Promise.all([page.waitForEvent("download"), press("Export")]);
    assert.equal(JSON.parse(readFileSync(await download.path(), "utf8")).player.playerId, id);
    await press("Delete…");
    await page.keyboard.press("Escape");
    await press("Revoke…");
    await press("Revoke");
    await see("This player is revoked");
    await press("Delete…");
    await press("Delete");
    await see("visitor");
    assert.equal(await row("leaver").count(), 0);
  });

  await t.test("pages a long list", async () => {
    for (let i = 0; i < 50; i++) await bridge.webhook(keeper.id, "bell");
    await page.goto(`${bridge.url}/console#players/${keeper.id}`);
    await press("Older");
    await row("hook.door").waitFor();
    await press("Newer");
    await row("hook.door").waitFor({ state: "detached" });
  });

  await t.test("reports an outage and recovers and signs out", async () => {
    await bridge.kill();
    await see("The bridge does not answer");
    await bridge.start();
    await page.getByText("The bridge does not answer").waitFor({ state: "detached" });
    await press("Sign out");
    await page.getByLabel("Operator token").waitFor();
    assert.equal(await page.evaluate("sessionStorage.length"), 0);
  });

  assert.deepEqual(faults, []);
});
