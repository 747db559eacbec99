// Real parts for tests on Node. Each starter takes the node:test context, and stops its part with that test.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const bin = resolve(process.env.REALITY_BIN ?? join(checkout, "build/bin"));
export const patienceMs = 60_000;

/** Resolves to the first truthy value of `probe`. */
export async function eventually(probe) {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Never true: ${probe}`);
}

/** Keeps what a process prints where `./dev test asan` looks for the reports of a daemon's sources. */
export function keepLog(child) {
  const folder = process.env.REALITY_KEPT_LOGS;
  if (folder) child.stdout.on("data", (text) => appendFileSync(join(folder, String(child.pid)), text));
}

/** Ends a child process, if it still runs, and waits for it. */
export async function stopProcess(child, signal = "SIGTERM") {
  if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, "exit");
}

export const isOnPostgres = process.env.REALITY_TEST_STORE === "postgres";

/** The environment that names a new database on the server of this CTest run. */
function withFreshDatabase() {
  const port = readFileSync(join(bin, `../postgres-${process.ppid}/port`), "utf8").trim();
  const [server, name] = [`postgres://bridge@127.0.0.1:${port}`, `test_${randomUUID().replaceAll("-", "")}`];
  execFileSync("psql", ["--no-psqlrc", "--quiet", `--command=CREATE DATABASE ${name}`, `${server}/postgres`]);
  return { ...process.env, BRIDGE_STORE: `${server}/${name}` };
}

/** Posts a mail to the bridge's email source, which is in webhook mode. Gives the status. */
export async function postMail(bridge, secret, body) {
  const port = await eventually(() => /email\.listening.*?"port":(\d+)/.exec(bridge.log)?.[1]);
  const time = String(Math.floor(Date.now() / 1000));
  const signature = `sha256=${createHmac("sha256", secret).update(`${time}.${body}`).digest("hex")}`;
  const headers = { "X-Web-Scumm-Timestamp": time, "X-Web-Scumm-Signature": signature };
  return (await fetch(`http://127.0.0.1:${port}/v1/inbound`, { method: "POST", headers, body })).status;
}

const lighthouse = {
  format: "web-scumm-reality-manifest",
  schema: 1,
  gameId: "lighthouse",
  signals: ["hook.door", "hook.bell"].map((id) => ({ id, source: "hook", availability: "optional", replay: "record" })),
};

/** Starts a bridge in a new directory. `configure` may edit config.json's object, and `prepare` use the bridge before it runs. */
export async function startBridge(t, { manifest = lighthouse, origins = [], configure, prepare, flags = [] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "reality-node-"));
  const dir = join(folder, "bridge");
  const program = join(bin, "reality-bridge");
  const options = { encoding: "utf8", stdio: "pipe", env: isOnPostgres ? withFreshDatabase() : process.env };
  const run = (...args) => execFileSync(program, [...args, `--dir=${dir}`], options);
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
  run("init", `--manifest=${join(folder, "manifest.json")}`, ...(origins.length > 0 ? [`--origin=${origins}`] : []));
  const config = JSON.parse(readFileSync(join(dir, "config.json"), "utf8"));
  configure?.(config);
  writeFileSync(join(dir, "config.json"), JSON.stringify(config));

  let child;
  let port = 0;
  const bridge = {
    dir,
    env: options.env,
    run,
    /** Gives what a command prints on stderr. */
    runForErrors: (...args) => spawnSync(program, [...args, `--dir=${dir}`], options).stderr,
    /** The arguments of `spawn` for another instance, whose directory is `copy`. */
    commandOfCopy(copy) {
      cpSync(dir, copy, { recursive: true });
      return [program, ["start", `--dir=${copy}`, "--port=0"], options];
    },
    url: "",
    /** What the daemon and its sources have printed since the last start. */
    log: "",
    token: readFileSync(join(dir, "admin-token"), "utf8").trim(),
    /** Starts the daemon, on the same port each time. */
    async start() {
      bridge.log = "";
      child = spawn(program, ["start", `--dir=${dir}`, `--port=${port}`, ...flags], options);
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (bridge.log += text));
      keepLog(child);
      port = await eventually(() => {
        if (child.exitCode !== null) throw new Error(`The bridge exited: ${bridge.log}`);
        return /127\.0\.0\.1:(\d+)\D/.exec(bridge.log)?.[1];
      });
      bridge.url = `http://127.0.0.1:${port}`;
    },
    /** Gives the link of a new device. `confirm` gets its code; by default, the operator confirms it. */
    async pair(confirm = (code) => run("pair", code)) {
      const { code } = await call("POST", "/v1/pairings", {}, JSON.stringify({ gameId: manifest.gameId }));
      await confirm(code);
      const { playerId, capability, sessionId } = await call("GET", `/v1/pairings/${code}`);
      return { bridge: bridge.url, playerId, capability, sessionId };
    },
    kill: () => stopProcess(child, "SIGKILL"),
    /** Calls a route with the operator token, and gives its JSON. Throws on a refusal. */
    admin: (method, path, body) => call(method, path, { Authorization: `Bearer ${bridge.token}` }, JSON.stringify(body)),
    /** Sends the demo webhook of the source "hook". */
    webhook(playerId, event, id = randomUUID()) {
      const body = JSON.stringify({ playerId, event, id });
      const hmac = createHmac("sha256", config.webhooks.hook.secret).update(body).digest("hex");
      return call("POST", "/v1/hooks/hook", { "X-Web-Scumm-Signature": `sha256=${hmac}` }, body);
    },
  };
  async function call(method, path, headers, body) {
    const response = await fetch(bridge.url + path, { method, headers: { ...headers, Connection: "close" }, body });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  }
  t.after(async () => {
    await bridge.kill();
    rmSync(folder, { recursive: true });
  });
  await prepare?.(bridge);
  await bridge.start();
  return bridge;
}
