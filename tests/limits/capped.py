"""Runs the real programs under a memory cap, and sends them more than would fit under it."""

import contextlib
import http.client
import itertools
import json
import os
import re
import select
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

MIB = 1 << 20
CAP_BYTES = 256 * MIB
FLOOD_BYTES = 2 * CAP_BYTES
PATIENCE_S = 60
CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("REALITY_BIN", CHECKOUT / "build/bin"))
GAME = CHECKOUT / "examples/lighthouse/game.json"
RULES = [{"signal": "hook.bell", "to": "everyone"}]

T = TypeVar("T")
Floods = dict[str, Iterator[bytes]]


def capped(program: str, *arguments: str) -> list[str]:
    return ["prlimit", f"--data={CAP_BYTES}", "--core=0", str(PROGRAMS / program), *arguments]


def eventually(probe: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.01)
    return found


def nested(depth: int) -> bytes:
    """Well-formed JSON, so that only its depth can be the reason for a refusal."""
    return b"[" * depth + b"]" * depth


def flood(start: bytes, unit: bytes) -> Iterator[bytes]:
    block = unit * max(1, 65536 // len(unit))
    return itertools.chain([start], itertools.repeat(block, FLOOD_BYTES // len(block)))


def connect(port: int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", port), PATIENCE_S)


def read_until(peer: socket.socket, text: bytes) -> None:
    heard = b""
    while text not in heard:
        piece = peer.recv(4096)
        if not piece:
            raise EOFError(f"{text!r} is not in {heard!r}")
        heard += piece


class Answer(NamedTuple):
    status: int
    body: Any

    @property
    def refusal(self) -> tuple[int, str | None]:
        return self.status, self.body.get("error")


def read_answer(peer: socket.socket) -> Answer:
    with http.client.HTTPResponse(peer) as response:
        response.begin()
        return Answer(response.status, json.loads(response.read() or "{}"))


def exchange(port: int, pieces: Iterable[bytes]) -> Answer:
    """Sends until the server answers or hangs up."""
    with connect(port) as peer:
        with contextlib.suppress(ConnectionError):
            for piece in pieces:
                peer.sendall(piece)
                if select.select([peer], [], [], 0)[0]:
                    break
        return read_answer(peer)


def head(route: str, *fields: str) -> bytes:
    return "\r\n".join([f"{route} HTTP/1.1", "Host: 127.0.0.1", *fields, "", ""]).encode()


def bearer(credential: str) -> str:
    return f"Authorization: Bearer {credential.strip()}"


def call(port: int, route: str, body: object = b"", *fields: str) -> Answer:
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return exchange(port, [head(route, f"Content-Length: {len(content)}", *fields) + content])


def oversized_bodies(route: str, *fields: str) -> Floods:
    chunked = head(route, "Transfer-Encoding: chunked", *fields)
    return {
        "announced": flood(head(route, f"Content-Length: {FLOOD_BYTES}", *fields), b" "),
        "many chunks": flood(chunked, b"400\r\n" + b" " * 0x400 + b"\r\n"),
        "one chunk": flood(chunked + b"%x\r\n" % FLOOD_BYTES, b" "),
    }


def oversized_heads(route: str) -> Floods:
    start = head(route)[:-2]
    return {
        "target": flood(route.encode(), b"a"),
        "one field": flood(start + b"X: ", b"a"),
        "many fields": flood(start, b"X: a\r\n"),
    }


class FolderCase(unittest.TestCase):
    """Each test has a folder with a bridge for the example game, in `bridge/`."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "manifest.json").write_text(self.succeed("reality-game", "manifest", f"--game={GAME}"))
        self.succeed("reality-bridge", "init", "--dir=bridge", "--manifest=manifest.json")

    def execute(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(capped(*command), cwd=self.folder, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=PATIENCE_S)

    def succeed(self, *command: str) -> str:
        result = self.execute(*command)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout


class DaemonCase(FolderCase):
    """Each test starts a capped daemon, whose sources inherit the cap. All must serve on after it."""

    def start(self, **settings: object) -> None:
        config = self.folder / "bridge/config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | settings))
        with open(self.folder / "log", "w") as log:
            self.daemon = subprocess.Popen(capped("reality-bridge", "start", "--dir=bridge", "--port=0"),
                                           cwd=self.folder, stdout=log, stderr=log)
        self.addCleanup(self.daemon.wait)
        self.addCleanup(self.daemon.terminate)
        self.port = int(self.logged(r"bridge\.listening.*127\.0\.0\.1:(\d+)")[1])
        self.operator = bearer((self.folder / "bridge/admin-token").read_text())
        self.bystander = self.pair()[0]

    def tearDown(self) -> None:
        bell = {"signal": "hook.bell", "playerId": self.bystander}
        self.assertEqual(call(self.port, "POST /v1/admin/signals", bell, self.operator).status, 202)
        for connector in call(self.port, "GET /v1/admin/connectors", b"", self.operator).body["connectors"]:
            self.assertEqual(connector.get("restarts", 0), 0, connector)

    def logged(self, pattern: str) -> re.Match[str]:
        def search() -> re.Match[str] | None:
            log = (self.folder / "log").read_text()
            self.assertIsNone(self.daemon.poll(), log)
            return re.search(pattern, log)

        return eventually(search)

    def listen(self, **entry: object) -> int:
        self.start(limits={"pairingsPerAddress": 100}, connectors={"source": entry | {"rules": RULES}})
        return int(self.logged(r'(?<!bridge)\.listening.*(?:"port":|127\.0\.0\.1:)(\d+)')[1])

    def grant(self, *options: str) -> str:
        return bearer(self.succeed("reality-bridge", "grant", "--dir=bridge", *options))

    def pairing_code(self) -> str:
        game = json.loads((self.folder / "manifest.json").read_text())["gameId"]
        return str(call(self.port, "POST /v1/pairings", {"gameId": game}).body["code"])

    def pair(self) -> tuple[str, str]:
        """A new player's id, and the field that carries their capability."""
        code = self.pairing_code()
        call(self.port, f"POST /v1/admin/pairings/{code}/confirm", {}, self.operator)
        link = call(self.port, f"GET /v1/pairings/{code}").body
        return link["playerId"], bearer(link["capability"])

    def assert_all_refused(self, port: int, requests: Floods, status: int, error: str) -> None:
        for form, pieces in requests.items():
            with self.subTest(form):
                self.assertEqual(exchange(port, pieces).refusal, (status, error))
