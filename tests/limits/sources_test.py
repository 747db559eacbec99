"""The limits of the sources that listen and of a command's output, from docs/sources/."""

import contextlib
import hmac
import time
import unittest

from capped import (FLOOD_BYTES, RULES, Answer, DaemonCase, call, connect, flood, nested,
                    oversized_bodies, oversized_heads, read_until)

SECRET = "a secret of the test's own, long enough"
SENDER = b"From: robin@player.example\r\n"


class Sources(DaemonCase):
    def assert_flood_is_cut_off(self, port: int, start: bytes, unit: bytes) -> None:
        with connect(port) as peer, self.assertRaises(ConnectionError):
            for piece in flood(start, unit):
                peer.sendall(piece)

    def assert_crowd_is_turned_away(self, port: int, greeting: bytes) -> None:
        with contextlib.ExitStack() as held:
            first = held.enter_context(connect(port))
            for _ in range(200):
                held.enter_context(connect(port))
            self.logged("busy")
            read_until(first, greeting)

    def test_mail(self) -> None:
        port = self.listen(type="email", mode="webhook", webhook={"port": 0, "secret": SECRET})

        def post(mail: bytes) -> Answer:
            now = int(time.time())
            signature = hmac.new(SECRET.encode(), b"%d.%b" % (now, mail), "sha256").hexdigest()
            return call(port, "POST /v1/inbound", mail, f"X-Web-Scumm-Timestamp: {now}",
                        f"X-Web-Scumm-Signature: sha256={signature}")

        self.assert_all_refused(port, oversized_bodies("POST /v1/inbound"), 413, "too-large")
        self.assert_all_refused(port, oversized_heads("POST /v1/inbound"), 400, "shape")
        multipart = b"Content-Type: multipart/mixed; boundary=%d\r\n\r\n--%d\r\n"
        for form, rest in {
            "fields": b"X: a\r\n" * 600_000,
            "subject": b"Subject: " + b"a " * 2_000_000 + b"\r\n",
            "recipients": b"To: " + b"a@b," * 30_000 + b"\r\n",
            "groups": b"To: " + b"a:" * 60_000 + b"\r\n",
            "parts": multipart % (0, 0) + b"\r\n--0\r\n" * 500_000,
            "nesting": b"".join(multipart % (level, level) for level in range(2000)),
        }.items():
            with self.subTest(form):
                self.assertEqual(post(SENDER + rest + b"\r\nopen").refusal, (422, "too-complex"))
        for form, rest in {
            "lines": b"\r\n" + b"a\n" * 2_000_000,
            "markup": b"Content-Type: text/html\r\n\r\nopen" + b"<div>" * 800_000,
        }.items():
            with self.subTest(form):
                self.assertEqual(post(SENDER + rest).status, 202)

    def test_badges(self) -> None:
        port = self.listen(type="open-badge", port=0, issuers=["https://127.0.0.1/issuer"])
        self.assert_all_refused(port, oversized_bodies("POST /v1/badges"), 413, "too-large")
        self.assert_all_refused(port, oversized_heads("POST /v1/badges"), 400, "shape")
        deep = b'{"proof":%b}' % nested(400_000)
        post = b'{"code":"K7QXM2PD","badge":%b}' % deep
        self.assertEqual(call(port, "POST /v1/badges", post).refusal, (400, "shape"))
        for badge, reason in (deep.decode(), "not-a-badge"), ("<svg>" + "<g>" * 300_000, "image-damaged"):
            answer = call(port, "POST /v1/badges", {"code": self.pairing_code(), "badge": badge})
            self.assertEqual(answer.body.get("reason"), reason, answer)
        answers = [call(port, "POST /v1/badges", {}) for _ in range(300)]
        self.assertIn((429, "rate"), [answer.refusal for answer in answers])

    def test_telnet(self) -> None:
        port = self.listen(type="telnet", port=0)
        self.assert_flood_is_cut_off(port, b"", b"a")
        self.logged("too-fast")
        self.assert_flood_is_cut_off(port, b"\xff\xfa\x18", b"a")
        self.logged("protocol")
        with connect(port) as peer:
            peer.sendall(b"a" * 30_000 + b"\r\n" + self.pairing_code().encode() + b"\r\n")
            read_until(peer, b"Linked to your game")

    def test_telnet_output_that_is_never_read(self) -> None:
        port = self.listen(type="telnet", port=0, limits={"bytesPerSecond": FLOOD_BYTES, "pairMs": 600_000})
        timing_mark = b"\xff\xfd\x06"  # The one option that is answered each time.
        self.assert_flood_is_cut_off(port, b"", timing_mark)
        self.logged("not-reading")

    def test_telnet_crowd(self) -> None:
        self.assert_crowd_is_turned_away(self.listen(type="telnet", port=0), b"Code or resume word")

    def test_ssh(self) -> None:
        port = self.listen(type="ssh", port=0)
        self.assert_flood_is_cut_off(port, b"SSH-2.0-", b"a")
        self.assert_flood_is_cut_off(port, b"SSH-2.0-test\r\n" + FLOOD_BYTES.to_bytes(4, "big"), b"a")
        with connect(port) as peer:
            read_until(peer, b"SSH-2.0-")

    def test_ssh_crowd(self) -> None:
        self.assert_crowd_is_turned_away(self.listen(type="ssh", port=0), b"SSH-2.0-")

    def test_lines_of_a_command(self) -> None:
        (self.folder / "bridge/lines").write_bytes(b'\n{"id":"1","data":%b}\n{"id":"2"}\n' % nested(100_000))
        script = f"head -c {FLOOD_BYTES} /dev/zero; cat lines; head -n 3 >answers; echo answered >&2; cat"
        self.start(connectors={"source": {"type": "exec", "command": ["sh", "-c", script], "rules": RULES}})
        self.logged("answered")
        answers = (self.folder / "bridge/answers").read_text()
        self.assertRegex(answers, "too-large.*\n.*unreadable.*\n.*broadcast")

    def test_log_of_a_command(self) -> None:
        script = "yes | head -c 400000 | tr -d '\n' >&2; echo >&2; echo flooded >&2; cat"
        self.start(connectors={"source": {"type": "exec", "command": ["sh", "-c", script], "rules": RULES}})
        self.logged("flooded")
        self.assertLess(len(self.logged("y{1000,}")[0]), 1100)


if __name__ == "__main__":
    unittest.main()
