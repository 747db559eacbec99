import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, copyFileSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { checkBehaviours, puppetSource } from "../behaviours/table.mjs";
import { bin, checkout, eventually, startBridge } from "../support/harness.mjs";
import { launch, scratchFolder } from "../support/servers.mjs";
import { buildExample, checkFirstSignals, checkLicences, doorOpens, run, unpack, version } from "./packages.mjs";

const compiler = "x86_64-w64-mingw32-gcc-posix";
const zip = `reality-sdk-${version}-windows-x64.zip`;
const prefix = mkdtempSync(join(tmpdir(), "reality-wine-"));
// Without the overrides, Wine would fetch Mono and Gecko.
Object.assign(process.env, { WINEPREFIX: prefix, WINEDEBUG: "-all", WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=", LC_ALL: "C.UTF-8", DISPLAY: "" });

// Wine's own processes would hold the first program's pipes, so they get a file.
before(() => {
  const log = join(prefix, "boot.log");
  const output = openSync(log, "a");
  const options = { stdio: ["ignore", output, output], env: { ...process.env, WINEDEBUG: "fixme-all" } };
  try {
    run("wineserver", ["--persistent"], options);
    run("wine", ["wineboot", "--init"], options);
  } catch (error) {
    assert.fail(error.message + readFileSync(log, "utf8"));
  } finally {
    closeSync(output);
  }
});
after(() => {
  for (const step of ["--kill", "--wait"]) spawnSync("wineserver", [step]);
  rmSync(prefix, { recursive: true });
});

test("the Windows package imports only Windows' own DLLs, and its example takes signals", async (t) => {
  const sdk = unpack(t, zip);
  checkLicences(sdk, "gcc-runtime", "mingw-w64", "cli11");
  for (const file of ["reality.dll", "reality-game.exe"]) {
    const imports = [...run("x86_64-w64-mingw32-objdump", ["--private-headers", join(sdk, "bin", file)]).matchAll(/DLL Name: (\w+)/g)];
    assert.deepEqual(imports.map(([, name]) => name.toLowerCase()).sort(), ["advapi32", "crypt32", "kernel32", "msvcrt", "winhttp"]);
  }
  const build = buildExample(sdk, "-DCMAKE_SYSTEM_NAME=Windows", `-DCMAKE_C_COMPILER=${compiler}`);
  copyFileSync(join(sdk, "bin/reality.dll"), join(build, "reality.dll"));
  await checkFirstSignals(t, (address) => ["wine", [join(build, "game.exe"), address, sdk]], doorOpens);
});

test("the client's tests and those of Windows' files pass", () => {
  assert.match(run("wine", [join(checkout, "build/sdk-windows/bin/windows_tests.exe")]), /All tests passed/);
});

test("reality-game.exe pairs, listens and plays in a folder outside ASCII", async (t) => {
  const exe = join(unpack(t, zip), "bin/reality-game.exe");
  const folder = join(scratchFolder(t), "Zoë 灯台");
  mkdirSync(folder);
  const [game, save, link] = ["game", "save", "link"].map((name) => `--${name}=${join(folder, `${name}.json`)}`);
  copyFileSync(join(checkout, "examples/lighthouse/game.json"), join(folder, "game.json"));
  const bridge = await startBridge(t, { manifest: JSON.parse(run("wine", [exe, "manifest", game])) });

  const pairing = launch(t, "wine", [exe, "pair", game, link, `--bridge=${bridge.url}`]);
  const paired = once(pairing, "close");
  bridge.run("pair", await eventually(() => /Pairing code: (\w{8})/.exec(pairing.output)?.[1]), "--name=me");
  assert.deepEqual(await paired, [0, null]);
  bridge.run("send", "hook.door", "--player=me");
  assert.equal(JSON.parse(run("wine", [exe, "listen", game, save, link, "--until=1"])).outcome, "applied");
  assert.match(run("wine", [exe, "play", game, save], { input: "go stairs\r\n" }), /The lamp room/);
  assert.equal(JSON.parse(readFileSync(join(folder, "save.json"), "utf8")).state.props["landing.door"], "open");
  const check = ["save", game, join(folder, "save.json")];
  assert.equal(run("wine", [exe, ...check]), run(join(bin, "reality-game"), check));
});

checkBehaviours("reality.dll", (t) => {
  const sdk = unpack(t, zip);
  const exe = join(sdk, "bin/puppet.exe");
  run(compiler, ["-static", "-o", exe, puppetSource("puppet.c"), `-I${sdk}/include`, `${sdk}/lib/reality.lib`]);
  return { command: ["wine", exe] };
});
