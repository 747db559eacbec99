// The routes by which the console edits connectors.
import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sampleFor } from "../../bridge/console/assets/samples.js";
import { eventually, isOnPostgres } from "../support/harness.mjs";
import { startVenue } from "./venue.mjs";

const configOf = ({ dir }) => readFileSync(join(dir, "config.json"), "utf8");
const toRoom = (signal) => [{ signal, to: { player: "room1" } }];

async function startEditing(t, options) {
  const venue = await startVenue(t, options);
  const version = async (instance) => (await venue.asOperator("GET", "settings", undefined, instance)).json.version;
  const edit = async (path, body, instance) => venue.asOperator("POST", `connectors${path}`, { version: await version(instance), ...body }, instance);
  return { ...venue, version, edit };
}

test("a hook is added, edited, given a new secret and removed on every instance, and its secret is never read back", async (t) => {
  const { bridge, other, room1, asOperator, version, edit, github, signalsOf } = await startEditing(t);
  const agreed = () => eventually(async () => (await version(bridge)) === (await version(other)));
  assert.equal((await edit("", { name: "repo", type: "github", secret: "first secret", rules: toRoom("hint") })).status, 200);
  await agreed();
  assert.ok((await github(other, "repo", "first secret")) < 300);
  assert.equal(statSync(join(other.dir, "repo.secret")).mode & 0o777, 0o600);

  assert.equal((await edit("/repo", { rules: toRoom("keypad"), secret: "second secret" }, other)).status, 200);
  await agreed();
  assert.equal(await github(bridge, "repo", "first secret"), 401);
  await github(bridge, "repo", "second secret");
  assert.deepEqual(await signalsOf(room1), ["hint", "keypad"]);
  for (const path of ["settings", "connectors", "overview", "activity"]) assert.doesNotMatch((await asOperator("GET", path)).text, /(first|second) secret|repo\.secret/);
  assert.doesNotMatch(configOf(bridge) + bridge.log, /(first|second) secret/);

  assert.equal((await asOperator("DELETE", `connectors/repo?version=${await version()}`)).status, 200);
  await agreed();
  assert.deepEqual([await github(other, "repo", "second secret"), existsSync(join(other.dir, "repo.secret"))], [404, false]);
  assert.match(bridge.run("check"), /✔/);
});

test("no command, path or other member can be set, and a refusal changes nothing", async (t) => {
  const { bridge, asOperator, version, edit } = await startEditing(t, { connectors: { tool: { type: "exec", command: ["sleep", "600"] } } });
  writeFileSync(join(bridge.dir, "taken.secret"), "another's\n");
  const before = configOf(bridge);
  const hook = { name: "repo", type: "github", secret: "a secret" };
  for (const [path, body, status, cause] of [
    ["", { ...hook, type: "exec" }, 400, /is no hook's/],
    ["", { ...hook, command: ["id"] }, 400, /command: is not known/],
    ["", { ...hook, secretFile: "root.key" }, 400, /secretFile: is not known/],
    ["", { ...hook, name: "../repo" }, 400, /name: expected/],
    ["", { ...hook, name: "desk" }, 409, /has this name/],
    ["", { ...hook, name: "props" }, 409, /demo webhook/],
    ["", { ...hook, name: "taken" }, 422, /taken.secret: exists already/],
    ["", { ...hook, type: "stripe" }, 400, /starts with whsec_/],
    ["", { ...hook, type: "twilio" }, 422, /set publicUrl/],
    ["/tool", { command: ["id"] }, 400, /command: is not known/],
    ["/tool", { secret: "a secret" }, 400, /only for a hook/],
    ["/tool", { rules: [{ signal: "nothing" }] }, 422, /^connectors.tool.rules\[0\].signal: "nothing" is not declared/],
    ["/tool", { rules: [...toRoom("hint"), ...toRoom("keypad")] }, 422, /rules\[1\]/],
    ["/tool", { replies: { lnked: "Welcome" } }, 422, /lnked: is no outcome/],
  ]) {
    const answer = await edit(path, body);
    assert.deepEqual([answer.status, cause.test(answer.json.message)], [status, true], answer.text);
  }
  assert.equal((await asOperator("DELETE", `connectors/tool?version=${await version()}`)).status, 404);
  assert.doesNotMatch((await asOperator("GET", "settings")).text, /sleep/);
  assert.deepEqual([configOf(bridge), existsSync(join(bridge.dir, "repo.secret"))], [before, false]);

  await edit("/tool", { rules: toRoom("hint") });
  assert.deepEqual(JSON.parse(configOf(bridge)).connectors.tool, { type: "exec", command: ["sleep", "600"], rules: toRoom("hint") });
});

test("of edits made at once one wins, and an edit by hand is never overwritten", async (t) => {
  const { bridge, other, asOperator, version, edit } = await startEditing(t);
  const [first, signals] = [await version(), ["hint", "levers", "keypad", "bats"]];
  const answers = await Promise.all(signals.map((signal, at) => asOperator("POST", "connectors/desk", { version: first, rules: toRoom(signal) }, [bridge, other][at % 2])));
  assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 409, 409, 409]);
  const winner = signals[answers.findIndex(({ status }) => status === 200)];
  await eventually(() => [bridge, other].every((each) => JSON.parse(configOf(each)).connectors.desk.rules[0]?.signal === winner));
  await eventually(async () => (await version(bridge)) === (await version(other)));

  const second = await version();
  const config = JSON.parse(configOf(bridge));
  config.connectors.desk.rules[0].kind = "by hand";
  writeFileSync(join(bridge.dir, "config.json"), JSON.stringify(config));
  assert.match((await edit("/desk", { rules: [] })).json.message, /not in force/);
  bridge.run("reload");
  assert.equal((await edit("/desk", { version: second, rules: [] })).status, 409);
  assert.match(configOf(bridge), /by hand/);
});

test("an instance that was stopped takes the edits when it starts, and keeps them through a rotation", { skip: !isOnPostgres }, async (t) => {
  const { bridge, other, edit, event, github } = await startEditing(t);
  await other.kill();
  await edit("", { name: "repo", type: "github", secret: "a secret" });
  await edit("/desk", { rules: toRoom("hint") });
  bridge.run("rotate");
  await other.start();
  assert.deepEqual([(await github(other, "repo", "a secret")) < 300, await event()], [true, "accepted"]);
});

test("a trial knows who exists, and tries rules that are not saved", async (t) => {
  const { bridge, asOperator } = await startEditing(t, { rules: [{ signal: "hint" }] });
  const trying = async (more) => (await asOperator("POST", "connectors/desk/try", { sample: JSON.stringify({ kind: "note", sender: "ada" }), ...more })).json;
  const before = configOf(bridge);
  for (const rules of [undefined, [{ signal: "hint", to: { player: "room9" } }]]) {
    const { signal, steps } = await trying({ rules });
    assert.deepEqual([signal, /nobody/.test(steps.at(-1))], [undefined, true]);
  }
  const { signal, steps } = await trying({ rules: toRoom("keypad") });
  assert.deepEqual([signal, steps.at(-1), configOf(bridge)], ["keypad", "the player is room1", before]);
});

test("the page's sample for each provider is an event to that provider", async (t) => {
  const { bridge, asOperator } = await startEditing(t);
  const types = (await asOperator("GET", "settings")).json.providers.map(({ type }) => type);
  for (const type of types) bridge.run("connector", "add", type, type, "--signal=hint", "--to=room1", "--public-url=https://bridge.example");
  for (const type of [...types, "desk"]) {
    const { json, text } = await asOperator("POST", `connectors/${type}/try`, sampleFor(type));
    assert.ok(json.event?.kind, `${type}: ${text}`);
  }
});
