// The packages in build/dist, as someone who has downloaded one meets it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkout, eventually, startBridge } from "../support/harness.mjs";
import { launch, scratchFolder } from "../support/servers.mjs";

export const version = /VERSION (\S+) LANGUAGES/.exec(readFileSync(join(checkout, "CMakeLists.txt"), "utf8"))[1];
export const dist = join(checkout, "build/dist");

/** Gives what it prints. A failure shows that too. */
export function run(program, args, options) {
  try {
    return execFileSync(program, args, { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 26, ...options });
  } catch (error) {
    return assert.fail(`${program} ${args.join(" ")}: ${error.code ?? error.signal ?? `status ${error.status}`}\n${error.stdout ?? ""}${error.stderr ?? ""}`);
  }
}

/** Checks the licences of the package's own code and of `linked`. */
export function checkLicences(folder, ...linked) {
  const words = { "reality-bridge": "MIT License", libsodium: "ISC", utf8proc: "Unicode", "nlohmann-json": "Niels Lohmann" };
  for (const name of [...Object.keys(words), ...linked]) {
    assert.match(readFileSync(join(folder, "licences", `${name}.txt`), "utf8"), new RegExp(words[name] ?? "copyright|license", "i"));
  }
}

/** Unpacks it away from the checkout, and gives its one folder. */
export function unpack(t, name) {
  const folder = scratchFolder(t);
  if (name.endsWith(".zip")) run("unzip", ["-q", join(dist, name), "-d", folder]);
  else run("tar", ["--extract", `--file=${join(dist, name)}`, `--directory=${folder}`]);
  const [only, ...others] = readdirSync(folder);
  assert.deepEqual(others, []);
  return join(folder, only);
}

/** Builds the package's C example as its guide says, and gives the folder that holds the program. */
export function buildExample(sdk, ...settings) {
  const build = join(sdk, "build");
  run("cmake", ["-GNinja", "-S", join(sdk, "example"), "-B", build, `-DCMAKE_PREFIX_PATH=${sdk}`, "-DCMAKE_C_FLAGS=-Wall -Werror", ...settings]);
  run("cmake", ["--build", build]);
  return build;
}

/**
 * Takes a sample game from its pairing code to a signal in its save, and again after a crash.
 * `commandFor(address)` gives the arguments of `spawn`. `opened(n)` matches its words for the nth signal.
 */
export async function checkFirstSignals(t, commandFor, opened) {
  const bridge = await startBridge(t);
  const says = (game, pattern) => eventually(() => pattern.exec(game.output)).catch(() => assert.fail(game.output + game.errors));
  for (const count of [1, 2]) {
    const game = launch(t, ...commandFor(bridge.url));
    if (count === 1) bridge.run("pair", (await says(game, /Pairing code: (\w{8})/))[1], "--name=me");
    bridge.run("send", "hook.door", "--player=me");
    await says(game, opened(count));
    const [{ playerId }] = (await bridge.admin("GET", "/v1/admin/players")).players;
    await eventually(async () => (await bridge.admin("GET", `/v1/admin/players/${playerId}`)).acked === count);
    game.kill("SIGKILL");
    await once(game, "close");
    assert.doesNotMatch(game.output, opened(count + 1));
  }
}

export const doorOpens = (count) => new RegExp(`The door opens \\(${count}\\)`);
export const doorHasOpened = (count) => new RegExp(`The door has opened ${count} times`);
