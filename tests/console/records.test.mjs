// What the console's lists are made of: the schedule's fates, the sources' troubles and the players' progress.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, isOnPostgres } from "../support/harness.mjs";
import { request, startVenue } from "./venue.mjs";

test("each scheduled signal gets a row when it goes out or is cancelled, and the rows outlast a restart", async (t) => {
  const { bridge, other, room1, asOperator } = await startVenue(t);
  const later = (signal, player, delayMs = 86_400_000) => /s-\w+/.exec(bridge.run("send", signal, `--player=${player}`, `--delay-ms=${delayMs}`))[0];
  later("hint", "room1", 300);
  const timeline = () => bridge.admin("GET", `/v1/admin/players/${room1.playerId}/timeline`);
  const { receivedAt, releasedAt } = await eventually(async () => (await timeline()).signals[0]);
  assert.ok(releasedAt > receivedAt + 100);
  await asOperator("DELETE", `schedule/${later("levers", "room1")}`);
  later("keypad", "room1");
  later("bats", "room2");
  assert.deepEqual((await asOperator("GET", "schedule")).json.scheduled.map(({ name }) => name), ["room1", "room2"]);
  bridge.run("player", "reset", "room1");
  bridge.run("revoke", "--player=room2");
  assert.deepEqual((await asOperator("GET", "schedule")).json.scheduled, []);

  await bridge.kill();
  await bridge.start();
  const rows = async (query) => (await asOperator("GET", `activity?${query}`, undefined, other)).json.events.map((e) => `${e.signal} ${e.name} ${e.outcome} ${e.kind}`);
  assert.deepEqual(await rows("connector=operator"), [
    "bats room2 cancelled the player was revoked",
    "keypad room1 cancelled the player was reset",
    "bats room2 scheduled send",
    "keypad room1 scheduled send",
    "levers room1 cancelled by the operator",
    "levers room1 scheduled send",
    "hint room1 released schedule",
    "hint room1 scheduled send",
  ]);
  assert.deepEqual([(await rows("q=ROOM")).length, (await rows("q=Room2")).length, (await rows(`q=${room1.playerId.slice(0, 12)}`)).length], [8, 2, 6]);
});

test("names are found and paged in either case", async (t) => {
  const { bridge, asOperator } = await startVenue(t);
  for (const name of ["Room1", "ROOM3", "roof", "Zed"]) await bridge.pair((code) => bridge.run("pair", code, `--name=${name}`));
  const names = [];
  for (let next = ""; next !== undefined; ) {
    const { json } = await asOperator("GET", `players?q=rOOm&limit=1&after=${next}`);
    names.push(...json.players.map(({ name }) => name));
    next = json.next;
  }
  assert.deepEqual(names, ["Room1", "room1", "room2", "ROOM3"]);
});

test("sources that crash or reject all show on every instance, and the last event outlasts a restart", async (t) => {
  const connectors = {
    crashing: { type: "exec", command: ["sh", "-c", "sleep 1.5; exit 1"] },
    babbling: { type: "exec", command: ["sh", "-c", "echo '{nonsense'; exec sleep 600"] },
  };
  const { bridge, other, asOperator, event } = await startVenue(t, { connectors });
  const troubles = async (instance) => (await asOperator("GET", "overview", undefined, instance)).json.health.troubles;
  for (const instance of [bridge, other]) await eventually(async () => (await troubles(instance)).crashing === "unstable");
  assert.equal((await troubles(other)).babbling, "rejecting");
  await event({ id: "" });
  assert.equal((await troubles(bridge)).desk, "rejecting");
  await event();
  assert.equal((await troubles(bridge)).desk, undefined);

  await bridge.kill();
  await bridge.start();
  assert.ok((await asOperator("GET", "connectors")).json.connectors.find(({ name }) => name === "desk").lastEventAt > Date.now() - 60_000);
});

test("a game that listens on another instance shows until that instance's lease ends", { skip: !isOnPostgres }, async (t) => {
  const { other, room1, asOperator, listen } = await startVenue(t);
  const isListening = async () => (await asOperator("GET", "status?player=room1")).json.listening;
  await listen(room1);
  await eventually(isListening);
  await other.kill();
  await eventually(async () => !(await isListening()));
});

test("no cell of the CSV is a formula, a number or a date, and a reset takes a player out of the funnel", async (t) => {
  const { bridge, room1, room2, asOperator, report } = await startVenue(t);
  for (const name of ["-2", "1.10", "mar1", "TRUE"]) {
    await bridge.pair((code) => bridge.run("pair", code, `--name=${name}`));
    bridge.run("send", "hint", `--player=${name}`);
  }
  await report(room1, '=1+1,"é";=cmd');
  await report(room2, "Owls");
  bridge.run("player", "reset", "room2");
  const { text } = await request(`${bridge.url}/v1/admin/progress.csv`, "GET", bridge.token);
  assert.deepEqual(text.replace(/p-\w{16},|[\d-]{10}T[\d:.]+Z,/g, "").split("\r\n"), [
    "playerId,player,type,name,count,first,last,current,values",
    `room1,report,solved,1,yes,"team: =1+1,""é"";'=cmd"`,
    "room2,report,solved,1,no,team: Owls",
    ...["'-2", "'1.10", "'mar1", "'TRUE"].map((name) => `${name},signal,hint,1,yes,`),
    "",
  ]);
  const { players, reports } = (await asOperator("GET", "stats")).json;
  assert.deepEqual([players, reports[0].players, reports[0].currentPlayers], [6, 2, 1]);
});
