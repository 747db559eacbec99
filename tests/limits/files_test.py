"""Each file that a command reads, far too large and far too deep."""

import json
import unittest

from capped import GAME, MIB, FolderCase, flood, nested

# The file that is read, its size in MiB where the docs state one, and the command.
READERS = [
    ("input", 64, ["reality-game", "manifest", "--game=input"]),
    ("input", 64, ["reality-game", "check", "input"]),
    ("input", 16, ["reality-game", "save", f"--game={GAME}", "input"]),
    ("input", 64, ["reality-game", "replay", f"--game={GAME}", "input"]),
    ("input", 64, ["reality-game", "verify", f"--game={GAME}", "input"]),
    ("input", None, ["reality-game", "listen", f"--game={GAME}", "--save=save.json", "--link=input"]),
    ("input", 4, ["reality-bridge", "init", "--dir=new", "--manifest=input"]),
    ("input", None, ["reality-connector", "telnet", "--config=input"]),
    ("bridge/config.json", 16, ["reality-bridge", "check", "--dir=bridge"]),
]


def too_large(name: str, size: int | None) -> str:
    return f"{name}: is larger than the limit of " + (f"{size * MIB} bytes" if size else "")


class Files(FolderCase):
    def assert_refused(self, command: list[str], cause: str) -> None:
        with self.subTest(" ".join(command)):
            result = self.execute(*command)
            self.assertEqual(result.returncode, 1, result.stderr)
            self.assertRegex(result.stdout + result.stderr, cause)

    def test_size(self) -> None:
        for name, size, command in READERS:
            with open(self.folder / name, "wb") as sparse:
                sparse.truncate(8 << 30)
            self.assert_refused(command, too_large(name, size))

    def test_a_file_without_end(self) -> None:
        for name, size, command in READERS:
            (self.folder / name).unlink(missing_ok=True)
            (self.folder / name).symlink_to("/dev/zero")
            self.assert_refused(command, too_large(name, size))

    def test_nesting(self) -> None:
        for name, size, command in READERS:
            (self.folder / name).write_bytes(b'{"a":%b}' % nested(2_000_000 if size else 5000))
            self.assert_refused(command, "nest")

    def assert_unplayable(self, cause: str, **members: object) -> None:
        (self.folder / "input").write_text(json.dumps(json.loads(GAME.read_text()) | members))
        self.assert_refused(["reality-game", "play", "--game=input", "--save=save.json"], cause)

    def test_parents_above_an_objective(self) -> None:
        climb = {"title": "Climb", "done": "top"}
        chain = {f"o{n}": climb | {"parent": f"o{n + 1}"} for n in range(5000)}
        self.assert_unplayable("objectives.*64", objectives=chain | {"o5000": climb})

    def test_events_that_never_end(self) -> None:
        start = {"room": "landing", "intro": [{"emit": "e0"}]}
        loop = [{"id": "loop", "on": "e0", "do": [{"emit": "e0"}]}]
        self.assert_unplayable("1024", start=start, events=loop)
        doubling = [{"id": f"l{n}", "on": f"e{n}", "do": [{"emit": f"e{n + 1}"}] * 2} for n in range(60)]
        self.assert_unplayable("100000 commands", start=start, events=doubling)

    def test_migration_steps(self) -> None:
        self.succeed("reality-game", "play", f"--game={GAME}", "--save=save.json")
        self.assert_unplayable("1000 steps", saveVersion=2**31)

    def test_rows_of_another_bridge(self) -> None:
        with open(self.folder / "input", "wb") as backup:
            backup.writelines(flood(b'{"format":"web-scumm-bridge-backup","schema":2,"tenants":['
                                    b'{"tenantId":"default","players":[{"playerId":"', b"a"))
        self.assert_refused(["reality-bridge", "restore", "--dir=bridge", "--from=input", "--mode=merge"],
                            "16 MiB")
        with open(self.folder / "bridge/journal.jsonl", "wb") as sparse:
            sparse.truncate(8 << 30)
        self.assert_refused(["reality-bridge", "migrate", "--dir=bridge"], "line 1.*1 MiB")


if __name__ == "__main__":
    unittest.main()
