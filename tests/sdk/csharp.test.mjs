import assert from "node:assert/strict";
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkBehaviours, puppetSource } from "../behaviours/table.mjs";
import { bin, checkout } from "../support/harness.mjs";
import { scratchFolder } from "../support/servers.mjs";
import { checkFirstSignals, checkLicences, dist, doorHasOpened, doorOpens, run, unpack, version } from "./packages.mjs";

test("the Unity package has a .meta for each asset, and its sample takes signals on Mono", async (t) => {
  const unity = unpack(t, `reality-sdk-${version}-unity.zip`);
  checkLicences(unity, "gcc-runtime", "mingw-w64");
  const assets = readdirSync(unity, { recursive: true }).filter((path) => !path.includes("~") && !path.endsWith(".meta"));
  const guids = assets.map((path) => /^guid: ([0-9a-f]{32})$/m.exec(readFileSync(join(unity, `${path}.meta`), "utf8"))[1]);
  assert.equal(new Set(guids).size, assets.length);
  assert.ok(assets.includes("Plugins/reality.dll"));

  const sample = join(unity, JSON.parse(readFileSync(join(unity, "package.json"), "utf8")).samples[0].path, "LighthouseBehaviour.cs");
  const player = join(unity, "Plugins/player.exe");
  run("mcs", ["-warnaserror", `-out:${player}`, `-recurse:${unity}/Runtime/*.cs`, sample, join(checkout, "tests/sdk/unity/UnityEngine.cs")]);
  await checkFirstSignals(t, (address) => ["mono", [player, address, unity]], doorHasOpened);
});

/** Builds a new .NET project of one file and the NuGet package, and gives its program. */
function buildWithNuget(t, source) {
  const project = scratchFolder(t);
  copyFileSync(source, join(project, "Game.cs"));
  writeFileSync(join(project, "game.csproj"), `<Project Sdk="Microsoft.NET.Sdk">
    <PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net8.0</TargetFramework><UseAppHost>false</UseAppHost></PropertyGroup>
    <ItemGroup><PackageReference Include="RealityBridge" Version="${version}" /></ItemGroup>
  </Project>`);
  const packages = scratchFolder(t);
  const settings = ["-p:NuGetAudit=false", "-p:UseSharedCompilation=false", `-p:RestorePackagesPath=${packages}`];
  run("dotnet", ["build", project, "--source", dist, "--output", join(project, "out"), ...settings]);
  checkLicences(join(packages, "realitybridge", version), "gcc-runtime", "mingw-w64");
  assert.ok(existsSync(join(project, "out/runtimes/win-x64/native/reality.dll")));
  return join(project, "out/game.dll");
}

test("the C# example takes signals on .NET", async (t) => {
  const [game, folder] = [buildWithNuget(t, join(checkout, "examples/csharp/Program.cs")), scratchFolder(t)];
  await checkFirstSignals(t, (address) => ["dotnet", [game, address, folder]], doorOpens);
});

test("on .NET the engine checks, walks, solves and seals", (t) => {
  const [folder, sessions] = [join(checkout, "examples/lighthouse"), scratchFolder(t)];
  const read = (path) => JSON.parse(readFileSync(path, "utf8"));
  const file = join(folder, "game.json");
  const layouts = Object.fromEntries(read(file).rooms.map(({ id }) => [id, read(join(folder, `layouts/${id}.json`))]));
  const solved = JSON.parse(run(join(bin, "reality-game"), ["solve", "--json", `--game=${file}`, `--out=${sessions}`]));
  const inputs = read(solved.runs[0].witness).session.log.slice(1)
    .flatMap(({ act, picks = [] }) => [{ type: "act", ...act }, ...picks.map((pick) => ({ type: "answer", pick }))]);
  const given = [{ layouts, answersQuestions: true, run: { category: "any" } }, ...inputs].map((value) => JSON.stringify(value));

  const printed = run("dotnet", [buildWithNuget(t, join(checkout, "tests/sdk/csharp/Speedrun.cs")), file, ...given]);
  const [check, target, path, solution, judgement] = printed.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual([check.errors, target, path.waypoints[1].link, solution.status, judgement.verdict], [[], "stairs", "steps", "solved", "valid"]);
});

checkBehaviours("the NuGet package", (t) => ({ command: ["dotnet", buildWithNuget(t, puppetSource("Puppet.cs"))] }));
