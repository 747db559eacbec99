// What a panel's token can and cannot do.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startVenue, request } from "./venue.mjs";

test("every other route answers a panel's token as it answers none", async (t) => {
  const { bridge, room1, grantPanel, signalsOf } = await startVenue(t, { rules: [{ signal: "hint", to: { player: "room1" } }] });
  const config = JSON.parse(readFileSync(join(bridge.dir, "config.json"), "utf8"));
  writeFileSync(join(bridge.dir, "config.json"), JSON.stringify({ ...config, limits: { failuresPerMinute: 1000 } }));
  bridge.run("reload");
  const token = grantPanel();
  const proposal = { playerId: room1.playerId, signal: "hint", source: "props", dedupeKey: "k" };
  const bodies = { "/v1/broadcasts": { ...proposal, playerId: undefined }, "/v1/signals/batch": { signals: [proposal] },
    "/v1/reports": { reports: [] }, "/v1/connections": { connector: "desk" } };
  const { code } = await bridge.admin("POST", "/v1/pairings", { gameId: "vault" });
  let refused = 0;
  for (const [path, operations] of Object.entries((await bridge.admin("GET", "/v1/openapi.json")).paths)) {
    for (const [method, { security }] of Object.entries(operations)) {
      if (security.some((scheme) => "panel" in scheme)) continue;
      const url = bridge.url + path.replace("{player}", room1.playerId).replace("{code}", code).replace("{name}", "desk").replace("{file}", "app.js");
      const ask = async (bearer) => (await request(url, method.toUpperCase(), bearer, method === "post" ? (bodies[path] ?? proposal) : undefined)).status;
      const needsCredential = security.length === 1;
      assert.equal(await ask(token), needsCredential ? 401 : await ask(""), `${method} ${path}`);
      if (needsCredential) refused++;
    }
  }
  assert.ok(refused > 50, `${refused}`);
  assert.deepEqual(await signalsOf(room1), []);
});

test("it reaches only its own rooms and signals, until it is narrowed, revoked or expired", async (t) => {
  const { bridge, other, room1, room2, deskToken, grantPanel, signalsOf } = await startVenue(t);
  const stranger = await bridge.pair();
  const token = grantPanel();
  const press = async (bearer, { playerId }, signal, more) =>
    (await request(`${other.url}/v1/panel/signals`, "POST", bearer, { playerId, signal, dedupeKey: "k", ...more })).status;
  const reset = async (bearer, { playerId }) => (await request(`${other.url}/v1/panel/players/${playerId}/reset`, "POST", bearer)).status;
  const look = (bearer) => request(`${other.url}/v1/panel`, "GET", bearer);

  assert.deepEqual([await press(token, room1, "hint"), await press(token, room1, "hint")], [202, 200]);
  assert.deepEqual([await press(token, room1, "levers"), await press(token, stranger, "hint"), await reset(token, stranger)], [403, 403, 403]);
  for (const more of [{ everyone: true }, { deliverAt: 1 }, { values: {} }]) assert.equal(await press(token, room2, "hint", more), 400);
  for (const bearer of [deskToken, bridge.token, room1.capability]) assert.equal((await look(bearer)).status, 401);
  bridge.run("send", "levers", "--player=room1", "--key=k");
  assert.deepEqual([await signalsOf(room1), await signalsOf(room2)], [["hint", "levers"], []]);

  writeFileSync(join(bridge.dir, "panel.token"), token);
  const narrowed = (...flags) => bridge.run("narrow", `--file=${join(bridge.dir, "panel.token")}`, ...flags).trim();
  assert.deepEqual((await look(narrowed("--players=room2"))).json.rooms.map(({ name }) => name), ["room2"]);
  assert.deepEqual([await reset(narrowed("--players=room2"), room1), await reset(narrowed("--days=0"), room1), await reset(token, room1)], [403, 401, 200]);
  bridge.run("revoke", `--token=${/"panel".*\n.*id (\w+)/.exec(bridge.run("tokens"))[1]}`);
  assert.deepEqual([(await look(token)).status, await press(token, room2, "hint"), await reset(token, room2)], [401, 401, 401]);
});

test("grant names what a panel lacks", async (t) => {
  const { bridge } = await startVenue(t);
  for (const [flags, cause] of [
    ["--signals=hint", /needs --players/],
    ["--players=room1", /needs --players, its rooms, and --signals/],
    ["--players=room1 --signals=hnit", /no signal "hnit"/],
    ["--players=room1 --signals=hint --pair", /neither --source nor --pair/],
    ["--players=room1 --signals=hint --qr", /give --url, or set publicUrl/],
  ]) assert.match(bridge.runForErrors("grant", "--panel", ...flags.split(" ")), cause);
});

test("the terminal's QR code scans, and works once however many ask", async (t) => {
  const { bridge, other, deskToken, asOperator } = await startVenue(t);
  const printed = bridge.runForErrors("grant", "--panel", "--players=room1", "--signals=hint", "--qr", `--url=${bridge.url}`);
  const rows = [...printed.matchAll(/107m([ ▄▀█]+)/g)].flatMap(([, line]) => ["▀█", "▄█"].map((dark) => [...line].map((cell) => Number(dark.includes(cell)))));
  const enlarged = rows.flatMap((row) => Array(4).fill(row.flatMap((cell) => Array(4).fill(cell)).join(" ")));
  writeFileSync(join(bridge.dir, "qr.pbm"), `P1\n${rows[0].length * 4} ${enlarged.length}\n${enlarged.join("\n")}\n`);
  const scanned = execFileSync("zbarimg", ["--quiet", "--raw", "--nodbus", join(bridge.dir, "qr.pbm")], { encoding: "utf8" }).trim();
  const [address, code] = scanned.split("#enter/");
  assert.equal(address, `${bridge.url}/console`);

  const answers = await Promise.all([bridge, other, bridge, other].map(({ url }) => request(`${url}/v1/panel/sessions`, "POST", "", { code })));
  assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 401, 401, 401]);
  const { token } = answers.find(({ status }) => status === 200).json;
  assert.deepEqual((await request(`${other.url}/v1/panel`, "GET", token)).json.signals, ["hint"]);
  assert.ok(!bridge.log.includes(code) && !bridge.log.includes(token));
  assert.match((await asOperator("POST", "panel-codes", { token: deskToken, url: bridge.url })).json.message, /no token from grant --panel/);
});
