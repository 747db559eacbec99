// The views that run a show, in Chromium. On PostgreSQL the games and events use another instance than the page.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, openBrowser } from "../browser/harness.mjs";
import { inspect, openTab } from "./page.mjs";
import { request, startVenue } from "./venue.mjs";

const to = { player: "room1" };
const vote = { name: "way", ms: 600_000 };
const rules = [
  { kind: "pull", after: ["hint"], to, signal: "levers" },
  { id: "swarm", kind: "cheer", goal: { reach: 500, sum: "/bits" }, to, signal: "bats", values: { count: 9 } },
  { id: "left", command: "!left", vote, to, signal: "levers" },
  { id: "right", command: "!right", vote, to, signal: "keypad" },
];

test("a show is run from the console", async (t) => {
  const venue = await startVenue(t, { rules, actions: { unlock: { on: { report: "solved" }, connector: "desk" } } });
  const { bridge, other, room1, room2, event, signalsOf } = venue;
  const browser = await openBrowser(t);
  const { page, see, press, open, row, card, signIn, tabTo, type } = await openTab(t, browser, bridge);
  const askCode = async () => (await request(`${other.url}/v1/pairings`, "POST", "", { gameId: "vault" })).json.code;
  const takeActions = async (results) => (await request(`${other.url}/v1/connectors/desk/actions`, "POST", venue.deskToken, { results })).json.actions;
  await signIn(bridge.token);

  await t.test("confirms a code by keyboard, for a new player and for a known one", async () => {
    await open("Players");
    await tabTo(page.getByLabel("Code", { exact: true }));
    await type(`${(await askCode()).toLowerCase().replace(/..../, "$& ")}\troom3\n`);
    await row("room3").waitFor();

    const code = await askCode();
    await tabTo(page.getByLabel("Code", { exact: true }));
    await type(`${code}\tRoom1\n`);
    await see("That player exists");
    await type("\t \t\n");
    await see("Paired with Room1");
    assert.equal((await request(`${other.url}/v1/pairings/${code}`, "GET", "")).json.playerId, room1.playerId);
  });

  await t.test("finds a player by a sender, and shows all that they have", async () => {
    const { code } = (await request(`${other.url}/v1/link-codes`, "POST", room1.capability)).json;
    assert.equal(await event({ sender: "ada@example.org", text: `link ${code}` }), "linked");
    await event({ kind: "cheer", data: { bits: 120 } });
    await venue.report(room1, "Owls");
    await takeActions([{ ticket: (await takeActions())[0].ticket, error: "the lock is jammed", final: true }]);
    bridge.run("send", "keypad", "--player=room1", "--delay-ms=86400000");
    await page.getByLabel("Sender", { exact: true }).fill("Ada@example.org");
    await press("Find");
    await card("Find by sender").getByRole("link", { name: "room1" }).click();
    for (const [name, text] of Object.entries({ Senders: "desk", Scheduled: "keypad", Reports: "team: Owls", Actions: "the lock is jammed", Goals: "120 of 500" }))
      await card(name).getByText(text).waitFor();
    assert.equal(await card("Devices").locator("tbody tr").count(), 2);
  });

  await t.test("sends once on a double click and after a lost answer, from a form that stays in its place", async () => {
    await page.setViewportSize({ width: 390, height: 720 });
    const sending = page.getByRole("button", { name: "Send signal" });
    const place = await sending.boundingBox();
    assert.ok(place.y + place.height < 720);
    await sending.dblclick({ delay: 100 });
    await row("hint").waitFor();
    assert.deepEqual(await sending.boundingBox(), place);

    await page.getByRole("combobox", { name: "Signal" }).selectOption("bats");
    await page.getByLabel("count").fill("7");
    await page.route("**/admin/signals", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await sending.click();
    await see("does not answer");
    await sending.click();
    await see("bats was accepted, once");
    await row("bats").getByText("count: 7").waitFor();
    assert.deepEqual(await signalsOf(room1), ["hint", "bats"]);
    await inspect(page, "player-in-full");
  });

  await t.test("shows the funnel, goals and votes as they move, retries an action and gives the CSV", async () => {
    await open("Progress");
    await card("Players by stage").getByRole("listitem").filter({ hasText: "hint" }).getByText("1 (33 %)").waitFor();
    await event({ kind: "cheer", data: { bits: 80 } });
    for (const sender of ["a", "b"]) await event({ sender, text: "!right" });
    await see("200 of 500");
    await eventually(async () => /right\s*2.*left\s*0/s.test(await card("Votes").innerText()));
    await row("the lock is jammed").waitFor();
    await inspect(page, "progress");
    await tabTo(page.getByRole("button", { name: "Retry" }));
    await page.keyboard.press("Enter");
    await see("None has failed");
    assert.equal((await takeActions())[0].action, "unlock");
    const [download] = await Promise.all([page.waitForEvent("download"), press("Download CSV")]);
    assert.match(readFileSync(await download.path(), "utf8"), /^\uFEFFplayerId.*room1,report,solved/s);
  });

  await t.test("renames and resets a player", async () => {
    await page.goto(`${bridge.url}/console#players/${room1.playerId}`);
    await press("Reset…");
    await press("Reset");
    await row("hint").getByText("Cleared by a reset").waitFor();
    await see("reported nothing since the last reset");
    await page.goto(`${bridge.url}/console#players/${room2.playerId}`);
    await page.getByRole("heading", { name: "room2" }).waitFor();
    await page.getByLabel("New name").fill("cellar");
    await press("Rename");
    await page.getByRole("heading", { name: "cellar" }).waitFor();
  });

  await t.test("adds a hook, and writes its rule and a reply by keyboard with a sample beside them", async () => {
    await open("Connectors");
    await page.getByLabel("Provider").selectOption("github");
    await page.getByLabel("Name").fill("repo");
    await press("Add hook");
    const secret = await card("Add a hook").locator("code").nth(1).innerText();
    await inspect(page, "connectors-added");
    await page.getByRole("link", { name: "rules", exact: true }).click();
    assert.match(await page.getByLabel("Sample").inputValue(), /octocat/);
    await tabTo(page.getByRole("button", { name: "Add a rule" }));
    await page.keyboard.press("Enter");
    await see("but that is nobody");
    await see("This would send no signal");
    await tabTo(page.getByRole("combobox", { name: "To", exact: true }));
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    await type("\tcellar");
    await see("This would send hint");
    await press("Add a reply");
    await page.getByLabel("Reply to accepted", { exact: true }).fill("Thanks, {player}");
    await page.getByText("Stages, limits").click();
    await page.getByLabel("Pause (s)").fill("1.5");
    await press("Save");
    await page.locator(".saving").getByText("rule 1, id: is missing").waitFor();
    await page.getByLabel("Id, under").fill("ring");
    await tabTo(page.getByRole("button", { name: "Save", exact: true }));
    await page.keyboard.press("Enter");
    await see("Saved, and in force");
    await inspect(page, "rules");

    const entry = () => JSON.parse(readFileSync(join(other.dir, "config.json"), "utf8")).connectors.repo;
    await eventually(() => entry()?.rules.length);
    assert.deepEqual(entry(), { type: "github", secretFile: "repo.secret", replies: { accepted: "Thanks, {player}" },
      rules: [{ signal: "hint", to: { player: "cellar" }, cooldown: { ms: 1500 }, id: "ring" }] });
    await eventually(async () => (await venue.github(other, "repo", secret)) < 300 && (await signalsOf(room2)).length > 0);
  });

  await t.test("keeps what it does not edit, and a draft that another's change has overtaken", async () => {
    const file = join(bridge.dir, "config.json");
    const editByHand = (from, into) => {
      writeFileSync(file, readFileSync(file, "utf8").replace(from, into));
      bridge.run("reload");
    };
    editByHand('"kind": "pull"', '"kind": "pull", "where": {"/user": 1234567890123456789}');
    await page.goto(`${bridge.url}/console#connectors/desk`);
    await page.getByText("Rule 2", { exact: true }).click();
    await page.getByLabel("Reach").fill("900");
    await press("Move up");
    editByHand("!left", "!west");
    await press("Save");
    await see("The settings have changed meanwhile");
    await inspect(page, "rules-overtaken");
    await press("Save mine anyway…");
    await press("Save mine");
    await see("Saved, and in force");
    assert.deepEqual(JSON.parse(readFileSync(file, "utf8")).connectors.desk.rules, [
      { ...rules[1], goal: { reach: 900, sum: "/bits" } },
      { ...rules[0], where: { "/user": "1234567890123456789" } },
      ...rules.slice(2),
    ]);
  });

  await t.test("a tablet enters the panel by a QR code once, sees the rooms live, presses and resets", async (t) => {
    const token = bridge.run("grant", "--panel", "--players=room1,cellar", "--signals=hint,keypad,levers").trim();
    await open("Players");
    await page.getByLabel("A token from grant").fill(token);
    await press("Show a QR code");
    await page.getByRole("img", { name: "QR code" }).waitFor();
    await inspect(page, "players-in-full");
    const url = await card("Game master's panel").locator("code").innerText();

    const tablet = await openTab(t, await browser.browser().newContext(), bridge);
    await tablet.page.goto(url);
    const room = tablet.page.getByRole("region", { name: "room1" });
    await room.getByText("not listening").waitFor();
    assert.equal(await tablet.page.getByRole("navigation").count(), 0);
    await venue.listen(room1);
    await room.getByText("listening", { exact: true }).waitFor();
    await room.getByRole("button", { name: "keypad" }).dblclick({ delay: 100 });
    await venue.report(room1, "Foxes");
    await room.getByText("team: Foxes").waitFor();
    await room.getByText("on its way").waitFor();
    assert.deepEqual(await signalsOf(room1), ["hint", "bats", "keypad"]);
    assert.ok((await room.getByRole("button", { name: "hint" }).boundingBox()).height >= 64);
    await inspect(tablet.page, "panel");
    await tablet.page.reload();
    await tablet.tabTo(room.getByRole("button", { name: "Reset" }));
    await tablet.page.keyboard.press("Enter");
    await tablet.type("\t\n");
    await room.getByText("Nothing yet for this group").waitFor();

    await tablet.press("Sign out");
    await tablet.page.getByLabel("Token").waitFor();
    await tablet.page.goto(url);
    await tablet.see("The code has been used");
    await tablet.signIn(token);
    await room.waitFor();
  });
});
