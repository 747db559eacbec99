// A game and a connector written from docs/protocol.md alone, to show that the page is enough.
// Usage: node protocol_client.mjs <bridge URL> <token that may pair and propose for source `hook`>
import assert from "node:assert/strict";
import { createHash, createPublicKey, randomUUID, verify } from "node:crypto";
import { readFileSync } from "node:fs";

const [bridgeUrl, token] = process.argv.slice(2);
const clockToleranceMs = 300_000;

const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const matches = (pattern) => (value) => typeof value === "string" && pattern.test(value);
const isText = (most) => (value) => typeof value === "string" && value.length >= 1 && value.length <= most;
const isIdentifier = matches(/^[A-Za-z0-9_.:-]{1,128}$/);
const isTime = (value) => Number.isSafeInteger(value) && value >= 0;
const optional = (fits) => (value) => value === undefined || fits(value);

// The page's table of members, in its order.
const version1 = {
  format: (value) => value === "web-scumm-world-signal",
  schema: Number.isInteger,
  id: isIdentifier,
  sequence: (value) => Number.isSafeInteger(value) && value >= 1,
  gameId: isIdentifier,
  playerId: isIdentifier,
  signal: isIdentifier,
  source: isIdentifier,
  occurredAt: optional(isTime),
  receivedAt: isTime,
  dedupeKey: isText(256),
  policyVersion: isText(64),
  evidenceHash: optional(matches(/^[0-9a-f]{64}$/)),
  expiresAt: optional(isTime),
};
const version2 = {
  ...version1,
  tenantId: isIdentifier,
  environment: (value) => ["prod", "staging", "dev"].includes(value),
  audience: isText(256),
  sessionId: isIdentifier,
  keyId: isIdentifier,
};
const membersByVersion = new Map([[1, version1], [2, version2]]);

// Buffer would accept a part of any length, and bytes that are not UTF-8.
const decode = (part) => (part.length % 4 === 1 ? null : Buffer.from(part, "base64url"));
function decodeJson(part) {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(decode(part)));
  } catch {
    return null;
  }
}

// Checks 1 to 18. Outside a browser there is no audience to expect.
function verdictOf(jws, expected, now = Date.now()) {
  if (typeof jws !== "string") return "shape";
  if (jws.length > 4096) return "size";
  if (!/^[\w-]+\.[\w-]+\.[\w-]+$/.test(jws)) return "shape";
  const parts = jws.split(".");
  const header = decodeJson(parts[0]);
  if (header === null || typeof header !== "object" || Array.isArray(header)) return "header";
  if (header.alg !== "EdDSA") return "algorithm";
  if (Object.keys(header).some((name) => !["alg", "kid", "typ"].includes(name))) return "header";
  const key = expected.keys.find(({ kid }) => kid === header.kid);
  if (!key) return "key";
  const { notBefore = -Infinity, notAfter = Infinity } = key;
  if (now < notBefore - clockToleranceMs || now > notAfter + clockToleranceMs) return "key-window";
  const publicKey = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: key.raw } });
  const [signed, signature] = [Buffer.from(`${parts[0]}.${parts[1]}`), decode(parts[2])];
  if (!signature || !verify(null, signed, publicKey, signature)) return "signature";
  const payload = decodeJson(parts[1]);
  if (payload === null || typeof payload !== "object") return "payload";
  const members = membersByVersion.get(payload.schema);
  if (!members) return "schema";
  if (Object.keys(payload).some((name) => !Object.hasOwn(members, name))) return "payload";
  if (Object.entries(members).some(([name, fits]) => !fits(payload[name]))) return "payload";
  if (payload.schema === 1 && key.tenantId !== undefined) return "schema";
  if (payload.schema === 2) {
    if (payload.keyId !== header.kid) return "key";
    const known = { tenantId: key.tenantId, environment: key.environment, sessionId: expected.sessionId };
    const differs = ([name, value]) => value !== undefined && payload[name] !== value;
    if (Object.entries(known).some(differs)) return "audience-mismatch";
  }
  if (payload.gameId !== expected.gameId) return "game";
  if (payload.playerId !== expected.playerId) return "player";
  if (!expected.signals.includes(payload.signal)) return "signal";
  return now > (payload.expiresAt ?? Infinity) + clockToleranceMs ? "expired" : "ok";
}

// A game need not rebuild the signed bytes. Doing so tests the order that the page promises.
function verifiedPayload(jws, expected) {
  assert.equal(verdictOf(jws, expected), "ok");
  const [headerPart, payloadPart] = jws.split(".");
  const payload = decodeJson(payloadPart);
  assert.equal(headerPart, encode({ alg: "EdDSA", kid: expected.keys[0].kid }));
  assert.equal(payloadPart, encode(Object.fromEntries(Object.keys(version2).map((name) => [name, payload[name]]))));
  return payload;
}

function checkWorkedExample() {
  const page = readFileSync(new URL("../../docs/protocol.md", import.meta.url), "utf8");
  const { keys } = JSON.parse(page.match(/\{"keys":.*/)[0]);
  const expected = { keys, gameId: "vault", playerId: "p-00112233445566ff", signals: ["hook.bell"] };
  const payload = verifiedPayload(page.match(/^eyJ.*/m)[0], expected);
  assert.equal(JSON.stringify(payload), page.match(/^\{"format":"web-scumm-world-signal".*/m)[0]);
  const manifestHash = sha256(page.match(/^\{"format":"web-scumm-reality-manifest".*/m)[0]);
  assert.ok(page.includes(manifestHash), "The page gives the hash of its manifest.");
  console.log("example: ok");
}

function send(method, path, bearer, body) {
  const headers = bearer ? { Authorization: `Bearer ${bearer}` } : {};
  return fetch(new URL(path, bridgeUrl), { method, headers, body: JSON.stringify(body) });
}

async function ask(status, ...request) {
  const response = await send(...request);
  const text = await response.text();
  assert.equal(response.status, status, text);
  return status === 204 ? null : JSON.parse(text);
}

async function pair(gameId) {
  const secret = randomUUID();
  const { code } = await ask(201, "POST", "v1/pairings", null, { gameId, claimHash: sha256(secret) });
  const path = `v1/pairings/${code}`;
  assert.equal((await ask(200, "GET", path, secret)).status, "pending");
  const { playerId } = await ask(200, "POST", `${path}/confirm`, token);
  console.log("claim without the secret: 401", (await ask(401, "GET", path)).error);
  const link = await ask(200, "GET", path, secret);
  assert.deepEqual([link.status, link.playerId], ["paired", playerId]);
  return link;
}

async function* signalEvents(response) {
  let unread = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const events = (unread + text).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const lines = event.split("\n").filter((line) => !line.startsWith(":"));
      const fields = Object.fromEntries(lines.map((line) => line.split(": ")));
      if (fields.event === "signal") yield fields;
    }
  }
}

checkWorkedExample();

const { keys } = await ask(200, "GET", "v1/keys");
const { manifest, hash } = await ask(200, "GET", "v1/manifest");
assert.equal(sha256(JSON.stringify(manifest)), hash);
const { gameId } = manifest;
console.log("manifest:", gameId);

const { playerId, capability, sessionId } = await pair(gameId);
const expected = { keys, gameId, playerId, sessionId, signals: manifest.signals.map(({ id }) => id) };

const { id: signal, source } = manifest.signals.find((declared) => declared.source === "hook");
const proposal = (dedupeKey, more) => ({ playerId, signal, source, dedupeKey, ...more });
const ttlMs = 60_000;
const evidence = { occurredAt: 1_700_000_000_000, evidenceHash: sha256("the event") };
const detailed = proposal('clé "灯台" 🔔\n\u0001\u2028', { ...evidence, ttlMs });
const first = await ask(202, "POST", "v1/signals", token, proposal("first"));
const second = await ask(202, "POST", "v1/signals", token, detailed);
const { results } = await ask(200, "POST", "v1/signals/batch", token, { signals: [proposal("third"), detailed] });
assert.equal(results[0].status, 202);
assert.deepEqual(results[1], { ...second, duplicate: true, status: 200 });
console.log("proposed:", first.sequence, second.sequence, results[0].sequence);

const polled = await ask(200, "GET", "v1/signals?after=0", capability);
const payloads = polled.signals.map((jws) => verifiedPayload(jws, expected));
assert.deepEqual(polled.sequences, payloads.map(({ sequence }) => sequence));
const wanted = { ...evidence, id: second.id, dedupeKey: detailed.dedupeKey, expiresAt: payloads[1].receivedAt + ttlMs };
for (const [name, value] of Object.entries(wanted)) assert.equal(payloads[1][name], value, name);
console.log("poll:", ...polled.sequences);

// The stream opens before the fourth signal exists, so it carries both a backlog and news.
const stream = await send("GET", "v1/events?after=1", capability);
assert.equal(stream.headers.get("Content-Type"), "text/event-stream");
const { sequence: last } = await ask(202, "POST", "v1/signals", token, proposal("fourth"));
const streamed = [];
for await (const { id, data } of signalEvents(stream)) {
  const { sequence } = verifiedPayload(data, expected);
  assert.equal(id, String(sequence));
  streamed.push(sequence);
  if (sequence === last) break;
}
console.log("stream:", ...streamed);
console.log("version:", payloads[0].schema);

const [headerPart, , signaturePart] = polled.signals[0].split(".");
const tampered = [headerPart, encode({ ...payloads[0], sequence: 9 }), signaturePart].join(".");
console.log("tampered:", verdictOf(tampered, expected));
console.log("for another player:", verdictOf(polled.signals[0], { ...expected, playerId: "p-0000000000000000" }));
console.log("an hour later:", verdictOf(polled.signals[1], expected, Date.now() + 3_600_000));

await ask(204, "POST", "v1/ack", capability, { through: last });
console.log("acknowledged:", last);
// Unlinking closes the stream, so that no connection can keep the process alive.
await ask(204, "POST", "v1/unlink", capability);
