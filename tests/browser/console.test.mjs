// The views in which an operator follows a signal, in Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inspect, openTab } from "../console/page.mjs";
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

test("the console", async (t) => {
  const origin = await serveFolder(t, "examples/web");
  const bridge = await startBridge(t, { origins: [origin], configure: addConnectors });
  const browser = await openBrowser(t);
  const { page, see, press, open, row, card } = await openTab(t, browser, bridge);
  const pair = async (code, name) => (await bridge.admin("POST", `/v1/admin/pairings/${code}/confirm`, { name })).playerId;
  const pairWithoutGame = async (name) =>
    pair((await bridge.admin("POST", "/v1/pairings", { gameId: "lighthouse" })).code, name);
  let keeper;

  await t.test("signs in by keyboard with the right token only", async () => {
    await page.goto(`${bridge.url}/console`);
    await page.getByLabel("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await see("does not know that token");
    await inspect(page, "sign-in");
    await page.getByLabel("Token").fill(` ${bridge.token} `);
    await page.keyboard.press("Enter");
    await see("No player yet");
  });

  await t.test("shows markup in an error and in an event as text", async () => {
    for (const view of ["Connectors", "Activity"]) {
      await open(view);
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
    await row("hook.bell").getByText("keeper").waitFor();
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
    await page.getByLabel("Find a player").fill("KEE");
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
    await see(/broken is (restarting|unstable)/);
    await see("degraded");
    await inspect(page, "overview");
  });

  await t.test("tries a sample", async () => {
    await open("Connectors");
    await page.getByLabel("Connector").selectOption("sensor");
    await page.getByLabel("Sample").fill('{"id": "2", "kind": "pressed"}');
    await press("Try it");
    await see("This would send hook.bell");
    await inspect(page, "connectors");
  });

  await t.test("schedules a broadcast and cancels it", async () => {
    await open("Signals");
    await page.getByLabel("When").fill(`${new Date().getFullYear() + 2}-01-01T09:00`);
    await press("Send to everyone");
    await see("unless you cancel it");
    await press("Broadcast");
    await row("Everyone").waitFor();
    await inspect(page, "signals");
    await press("Cancel…");
    await press("Cancel it");
    await see("Nothing is scheduled");
    await open("Activity");
    await row("cancelled").getByText("by the operator").waitFor();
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
    assert.ok(await card("Send a signal").isHidden());
    await press("Delete…");
    await press("Delete");
    await see("visitor");
    assert.equal(await row("leaver").count(), 0);
  });

  await t.test("keeps the filters for Back, and finds a player by the start of a name", async () => {
    await open("Activity");
    await page.getByRole("searchbox").fill("Kee");
    await row("by the operator").waitFor({ state: "detached" });
    await row("hook.door").getByRole("link", { name: "keeper" }).click();
    await card("Timeline").waitFor();
    await page.goBack();
    await row("hook.door").getByText("operator").waitFor();
    assert.equal(await page.getByRole("searchbox").inputValue(), "Kee");
  });

  await t.test("says that a player has been deleted elsewhere, and wraps a long name", async () => {
    const id = await pairWithoutGame("W".repeat(128));
    await bridge.webhook(id, "door");
    for (const view of ["Players", "Activity"]) {
      await open(view);
      await see("WWW");
      await inspect(page, `long-name-${view}`);
    }
    await page.getByRole("link", { name: "WWW" }).click();
    await see("The game is not listening");
    await inspect(page, "long-name");
    await bridge.admin("DELETE", `/v1/admin/players/${id}`);
    await see("This player has been deleted");
    assert.equal(await page.getByText("live", { exact: true }).count(), 0);
  });

  await t.test("shows the signals while strangers have used up the public manifest", async () => {
    while ((await fetch(`${bridge.url}/v1/manifest`)).ok);
    await open("Signals");
    await page.reload();
    await card("Manifest").getByText("hook.door").waitFor();
  });

  await t.test("pages a long list", async () => {
    for (let i = 0; i < 10; i++) await bridge.webhook(keeper.id, "bell");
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
    await open("Activity");
    await row("operator").getByText("hook.door").first().waitFor();
    await press("Sign out");
    await page.getByLabel("Token").waitFor();
    assert.equal(await page.evaluate("sessionStorage.length"), 0);
  });

  await t.test("says why a changed token signs out", async () => {
    await page.getByLabel("Token").fill(bridge.token);
    await press("Sign in");
    await row("hook.door").first().waitFor();
    bridge.run("rotate", "--admin");
    await see("You were signed out");
  });
});
