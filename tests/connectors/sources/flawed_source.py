"""A source with one event per run, which breaks the one rule of the contract that its argument names."""

import http.client
import json
import os
import signal
import sys
import time
import uuid
from pathlib import Path

FLAW = sys.argv[1]
TOKEN_FILE = Path(os.environ["REALITY_TOKEN_FILE"])
FIRST_TOKEN = TOKEN_FILE.read_text().strip()


def status_of(route: str, body: object = None) -> int:
    """0 when no answer came."""
    token = FIRST_TOKEN if FLAW == "token" else TOKEN_FILE.read_text().strip()
    if FLAW == "secrecy":
        print("calling with", token, flush=True)
    bridge = http.client.HTTPConnection(os.environ["REALITY_BRIDGE_URL"].removeprefix("http://"))
    try:
        # A list is sent in chunks, as Node's own client does.
        bridge.request(
            "GET" if body is None else "POST",
            f"/v1/connectors/{os.environ['REALITY_CONNECTOR']}/{route}",
            None if body is None else [json.dumps(body).encode()],
            {"Authorization": f"Bearer {token}", "Host": os.environ["REALITY_BRIDGE_HOST"]},
        )
        return bridge.getresponse().status
    except OSError:
        return 0
    finally:
        bridge.close()


def hand_over() -> None:
    event = {"id": "1" if FLAW == "ids" else str(uuid.uuid4()), "text": f"run {os.getpid()}"}
    if FLAW == "requests":
        del event["id"]
    # The stand-in's outage lasts a second from the first try. Sleeping through it isolates the lost answer.
    pause = {"pauses": 0.0, "lost-answer": 2.0}.get(FLAW, 0.2)
    while (status := status_of("events", {"events": [event], "checkpoint": 1})) != 200:
        if FLAW == "outage":
            event["id"] = str(uuid.uuid4())
        if FLAW == "lost-answer" and status == 0:
            return
        time.sleep(pause)


if FLAW == "sigterm":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if FLAW != "checkpoint":
    status_of("checkpoint")
hand_over()
time.sleep(1000)
