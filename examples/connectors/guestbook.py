#!/usr/bin/env python3
"""A source that speaks the HTTP API itself: it follows a growing file of `name: words` lines.

    "guests": {"type": "program", "command": ["./guestbook.py", "guestbook.txt"],
               "rules": [{"words": ["open", "sesame"], "signal": "hook.door"}]}

A guest writes `ada: link K7QXM2PD` once, and from then on her words reach her own game.
"""

import hashlib
import http.client
import json
import os
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

LINE_BYTES_MAX = 4096

# A proxy named in the environment must not be sent the token.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def report(event: str, **members: object) -> None:
    """The daemon folds these lines into its own log and health."""
    print(json.dumps({"event": event, **members}), flush=True)


def call(route: str, body: object = None) -> Any:
    """Repeats one request until the bridge answers it. That is safe, as an id counts only once."""
    url = f"{os.environ['REALITY_BRIDGE_URL']}/v1/connectors/{os.environ['REALITY_CONNECTOR']}/{route}"
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode())
    request.add_header("Content-Type", "application/json")
    if host := os.environ.get("REALITY_BRIDGE_HOST"):
        request.add_header("Host", host)
    failures = 0
    while True:
        try:
            # The token is renewed in place, so it is read for each try.
            token = Path(os.environ["REALITY_TOKEN_FILE"]).read_text().strip()
            request.add_header("Authorization", f"Bearer {token}")
            with DIRECT.open(request, timeout=10) as response:
                answer = json.load(response)
        except (OSError, ValueError, http.client.HTTPException) as error:
            report("connector.health", ok=False, detail=str(error))
            time.sleep(0.1 * 2 ** min(failures, 6))
            failures += 1
        else:
            if failures:
                report("connector.health", ok=True)
            return answer


def events_in(line: bytes, offset: int) -> list[dict[str, str]]:
    entry = line.decode("utf-8-sig", errors="replace").strip()
    name, colon, words = entry.partition(":")
    if not colon or len(line) > LINE_BYTES_MAX:
        if entry:
            report("input.rejected", reason=f"byte {offset}: expected a short line of `name: words`")
        return []
    # Place and content make an id that is the same whenever this line is read again.
    event_id = f"{offset}-{hashlib.sha256(line).hexdigest()[:16]}"
    return [{"id": event_id, "kind": "entry", "sender": name.strip(), "text": words.strip()}]


def follow(path: Path) -> None:
    offset: int = call("checkpoint")["checkpoint"] or 0
    with path.open("rb") as book:
        while True:
            book.seek(offset)
            line = book.readline()
            if not line.endswith(b"\n"):
                time.sleep(0.2)
                continue
            # The event and the new place commit together, so being killed anywhere loses nothing.
            # That is also why SIGTERM needs no handler.
            call("events", {"events": events_in(line, offset), "checkpoint": offset + len(line)})
            offset += len(line)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: guestbook.py FILE")
    follow(Path(sys.argv[1]))
