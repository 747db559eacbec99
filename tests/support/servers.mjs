// Real servers on loopback, for tests on Node. Each stops with its test.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { checkout, eventually, keepLog, stopProcess } from "./harness.mjs";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "reality-node-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A process whose `output` and `errors` grow as it prints. */
export function launch(t, program, args, options) {
  const child = Object.assign(spawn(program, args, options), { output: "", errors: "" });
  child.stdout.on("data", (more) => (child.output += more));
  child.stderr.on("data", (more) => (child.errors += more));
  keepLog(child);
  t.after(() => stopProcess(child, "SIGKILL"));
  return child;
}

/** A Mosquitto that is not running yet. `rights` are the lines of its ACL file. */
export async function mosquitto(t, { rights = ["topic #"] } = {}) {
  const [folder, port] = [scratchFolder(t), await freePort()];
  writeFileSync(join(folder, "acl"), rights.join("\n"), { mode: 0o600 });
  // As root it would otherwise become a user who cannot read its files.
  const settings = ["user root", "log_type all", "allow_anonymous true", `acl_file ${folder}/acl`, `listener ${port} 127.0.0.1`];
  writeFileSync(join(folder, "conf"), settings.join("\n"));
  const address = ["-h", "127.0.0.1", "-p", String(port), "-q", "1"];
  let server;
  return {
    port,
    log: () => server.errors,
    async start() {
      server = launch(t, "mosquitto", ["-c", join(folder, "conf")], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
      await eventually(() => server.errors.includes(" running"));
    },
    stop: () => stopProcess(server),
    signal: (name) => server.kill(name),
    publish: (topic, message) => execFileSync("mosquitto_pub", [...address, "-t", topic, "-m", message]),
    /** Gives a function that lists what has come, each as `topic payload`. */
    async subscribe(...filters) {
      const id = `listener${server.errors.length}`;
      const listener = launch(t, "mosquitto_sub", [...address, "-i", id, "-v", ...filters.flatMap((filter) => ["-t", filter])]);
      await eventually(() => server.errors.includes(`Sending SUBACK to ${id}`));
      return () => listener.output.split("\n").slice(0, -1);
    },
  };
}

/** aiosmtpd, behind STARTTLS and a password. `mails()` lists what it has taken, as Python's parser reads it. */
export async function startSmtp(t) {
  const [folder, port] = [scratchFolder(t), await freePort()];
  const [certificate, key] = ["smtp.pem", "smtp.key"].map((name) => join(folder, name));
  const subject = ["-subj", "/CN=smtp", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", certificate, ...subject], { stdio: "pipe" });
  // Debian's packages are seen only by Debian's Python.
  const server = launch(t, "/usr/bin/python3", [join(checkout, "tests/support/smtp_server.py"), String(port), certificate, key]);
  await eventually(() => server.output.startsWith("ready\n"));
  return {
    options: { host: "127.0.0.1", port, tls: "starttls", caFile: certificate, user: "keeper", password: "hunter2" },
    mails: () => server.output.split("\n").slice(1, -1).map((line) => JSON.parse(line)),
  };
}

/** Keeps each request in `calls`. Its `answer(response, call)` may be replaced at any time. */
export async function startSite(t) {
  const site = { calls: [], answer: (response) => response.end() };
  const server = createHttpServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const call = { path: request.url, headers: request.headers, body };
    site.calls.push(call);
    site.answer(response, call);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}` });
}
