// Real parts for tests in a browser. Each starter takes the node:test context, and stops its part with that test.
import { execFileSync, spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const bin = resolve(process.env.REALITY_BIN ?? join(checkout, "build/bin"));
const patienceMs = 60_000;

/** Resolves to the first truthy value of `probe`. */
export async function eventually(probe) {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Never true: ${probe}`);
}

/** Ends a child process, if it still runs, and waits for it. */
export async function stopProcess(child, signal = "SIGTERM") {
  if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, "exit");
}

const lighthouse = {
  format: "web-scumm-reality-manifest",
  schema: 1,
  gameId: "lighthouse",
  signals: ["hook.door", "hook.bell"].map((id) => ({ id, source: "hook", availability: "optional", replay: "record" })),
};

/** Starts a bridge in a new directory. `configure` may edit config.json's object; `flags` go to `start`. */
export async function startBridge(t, { manifest = lighthouse, origins = [], configure, flags = [] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "reality-browser-"));
  const dir = join(folder, "bridge");
  const program = join(bin, "reality-bridge");
  const run = (...args) => execFileSync(program, [...args, `--dir=${dir}`], { encoding: "utf8", stdio: "pipe" });
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
  run("init", `--manifest=${join(folder, "manifest.json")}`, ...origins.map((origin) => `--origin=${origin}`));
  const config = JSON.parse(readFileSync(join(dir, "config.json"), "utf8"));
  configure?.(config);
  writeFileSync(join(dir, "config.json"), JSON.stringify(config));

  let child;
  let port = 0;
  const bridge = {
    dir,
    run,
    url: "",
    token: readFileSync(join(dir, "admin-token"), "utf8").trim(),
    /** Starts the daemon, on the same port each time. */
    async start() {
      let log = "";
      child = spawn(program, ["start", `--dir=${dir}`, `--port=${port}`, ...flags]);
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
      port = await eventually(() => {
        if (child.exitCode !== null) throw new Error(`The bridge exited: ${log}`);
        return /127\.0\.0\.1:(\d+)\D/.exec(log)?.[1];
      });
      bridge.url = `http://127.0.0.1:${port}`;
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
  await bridge.start();
  return bridge;
}

/** Serves a folder of the checkout on a loopback port, and gives its origin. */
export async function serveFolder(t, folder) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
  const server = createServer((request, response) => {
    const file = resolve(checkout, folder) + new URL(request.url, "http://127.0.0.1").pathname.replace(/\/$/, "/index.html");
    const type = types[extname(file)];
    if (type && existsSync(file)) response.writeHead(200, { "Content-Type": type }).end(readFileSync(file));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Launches the chromium on PATH, which can resolve no name, and gives a Playwright context. */
export async function openBrowser(t, contextOptions = {}) {
  const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  if (!executablePath) throw new Error("There is no chromium on PATH. ./dev test installs it.");
  const browser = await chromium.launch({
    executablePath,
    args: [
      ...["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"],
      ...["--disable-component-update", "--disable-sync", "--no-proxy-server"],
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  t.after(() => browser.close());
  const context = await browser.newContext(contextOptions);
  context.setDefaultTimeout(patienceMs);
  return context;
}
