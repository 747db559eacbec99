"""press_tab.py SHARE FOLDER: types half a command into each real shell, presses Tab, and sees what runs."""

import os
import pty
import select
import signal
import sys

# What is typed before the Tab, and the arguments that the program then gets.
CASES = [
    ("reality-bridge conn", "connector"),
    ("reality-bridge connector his", "connector|history"),
    ("reality-bridge serve --trust-p", "serve|--trust-proxy"),
    ("reality-bridge init --no-demo", "init|--no-demo-webhooks"),
    ("reality-bridge check --no-demo", "check|--no-demo"),
    ("reality-bridge send hook.door --every", "send|hook.door|--everyone"),
    ("reality-bridge start --dir=sa", "start|--dir=saves"),
    ("reality-bridge start --dir sa", "start|--dir|saves"),
    ("reality-bridge start --port=tw", "start|--port=tw"),
    ("reality-bridge init --manifest=tw", "init|--manifest=two words.json"),
    ("reality-game replay --journal tw", "replay|--journal|two words.json"),
]


def shells(share: str) -> list[tuple[list[str], str]]:
    """Each shell, and a line that loads the completion and makes the programs print their arguments."""
    report = "printf '<%s>\\n' \"$(printf '%s|' \"$@\")\""
    programs = f"reality-bridge() {{ {report}; }}; reality-game() {{ {report}; }}"
    fish_programs = "for p in reality-bridge reality-game; function $p; printf '<%s>\\n' (printf '%s|' $argv)"
    return [
        (["bash", "--norc"], f"for f in {share}/bash-completion/completions/*; do . $f; done; {programs}"),
        (["zsh", "-f"], f"fpath+={share}/zsh/site-functions; autoload compinit; compinit -uD; {programs}"),
        (
            ["fish", "--no-config"],
            f"set fish_autosuggestion_enabled 0; {fish_programs}; end; end; "
            f"for f in {share}/fish/vendor_completions.d/*; source $f; end",
        ),
    ]


def read_report(terminal: int) -> str:
    seen = b""
    while b"|>\r" not in seen:
        if not select.select([terminal], [], [], 60)[0]:
            sys.exit(f"no answer after {seen!r}")
        seen += os.read(terminal, 4096)
    return seen[: seen.index(b"|>\r")].rpartition(b"<")[2].decode()


def check(command: list[str], setup: str) -> None:
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvp(command[0], command)
    try:
        os.write(terminal, f"{setup}; reality-game ready\n".encode())
        read_report(terminal)
        for typed, expected in CASES:
            os.write(terminal, f"{typed}\t\n".encode())
            got = read_report(terminal).removesuffix("/")
            if got != expected:
                sys.exit(f"{command[0]}: after {typed!r}, expected {expected!r}, got {got!r}")
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


os.chdir(sys.argv[2])
for shell, first_line in shells(sys.argv[1]):
    check(shell, first_line)
print("all completed")
