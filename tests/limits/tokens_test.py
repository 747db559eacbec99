"""The limits of docs/tokens.md. Any holder can append blocks, which are written here field by field."""

import base64
import os
import unittest
from collections.abc import Callable, Iterator

from capped import MIB, DaemonCase, bearer, call
from signing import Key

FIRST_SYMBOL = 1024
VARIABLE, INTEGER, STRING, BYTES, ARRAY = 1, 2, 3, 5, 9
MATCHES = 8


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def contents(message: bytes, number: int) -> Iterator[bytes]:
    """The fields of that number which have a length."""
    rest = iter(message)

    def take_varint() -> int:
        byte = next(rest)
        return byte if byte < 128 else byte - 128 + 128 * take_varint()

    for tag in rest:
        value = take_varint()
        content = bytes(next(rest) for _ in range(value if tag & 2 else 0))
        if tag == number << 3 | 2:
            yield content


class Token:
    """A granted token, and the statements of the block that is to follow."""

    def __init__(self, text: str) -> None:
        message = base64.urlsafe_b64decode(text)
        authority = next(contents(message, 2))
        self.key = Key(next(contents(next(contents(message, 4)), 1)))
        self.blocks = field(2, authority)
        self.signature = next(contents(authority, 3))
        self.first_symbol = FIRST_SYMBOL + len(list(contents(next(contents(authority, 1)), 1)))
        self.symbols: dict[str, int] = {}
        self.statements = b""

    def symbol(self, text: str) -> int:
        if text not in self.symbols:
            self.symbols[text] = self.first_symbol + len(self.symbols)
            self.statements += field(1, text.encode())
        return self.symbols[text]

    def predicate(self, name: str, *terms: bytes) -> bytes:
        return field(1, self.symbol(name)) + b"".join(field(2, term) for term in terms)

    def fact(self, name: str, *terms: bytes) -> None:
        encoded = field(4, field(1, self.predicate(name, *terms)))
        self.statements += encoded

    def rule(self, head: bytes, *body: bytes, ops: tuple[bytes, ...] = ()) -> None:
        expression = field(3, b"".join(field(1, op) for op in ops)) if ops else b""
        self.statements += field(5, field(1, head) + b"".join(field(2, part) for part in body) + expression)

    def append(self) -> str:
        block, following = self.statements + field(3, 6), Key(os.urandom(32))
        self.signature = self.key.sign(b"".join([
            b"\0BLOCK\0\0VERSION\0\1\0\0\0\0PAYLOAD\0", block, b"\0ALGORITHM\0", bytes(4),
            b"\0NEXTKEY\0", following.public, b"\0PREVSIG\0", self.signature]))
        self.blocks += field(3, field(1, block) + field(2, field(1, 0) + field(2, following.public)) +
                             field(3, self.signature) + field(5, 1))
        self.key, self.statements = following, b""
        return base64.urlsafe_b64encode(self.blocks + field(4, field(1, following.seed))).decode()


def characters(token: Token, count: int) -> None:
    token.fact("f", field(BYTES, bytes(count * 3 // 4)))


def blocks(token: Token, count: int) -> None:
    for _ in range(count - 2):
        token.append()


def nesting(token: Token, depth: int) -> None:
    term = field(INTEGER, 1)
    for _ in range(depth):
        term = field(ARRAY, field(1, term))
    token.fact("f", term)


def name_bytes(token: Token, count: int) -> None:
    token.fact("f" * count)


def predicates(token: Token, count: int) -> None:
    token.rule(token.predicate("g"), *[token.predicate("f")] * count)


def uses_of_a_long_string(token: Token, count: int) -> None:
    token.fact("f", *[field(STRING, token.symbol("s" * 25_000))] * count)


def derived_facts(token: Token, side: int) -> None:
    for number in range(side):
        token.fact("f", field(INTEGER, number))
    pair = [field(VARIABLE, token.symbol(name)) for name in ("v0", "v1")]
    token.rule(token.predicate("g", *pair), *(token.predicate("f", variable) for variable in pair))


def rounds(token: Token, count: int) -> None:
    token.fact("f0")
    for number in range(count):
        token.rule(token.predicate(f"f{number + 1}"), token.predicate(f"f{number}"))


def pattern_bytes(token: Token, count: int) -> None:
    text = field(1, field(STRING, token.symbol("a" * count)))
    token.rule(token.predicate("g"), ops=(text, text, field(3, field(1, MATCHES))))


def joined_predicates(token: Token, count: int) -> None:
    """It derives one fact, in 20 to the power of `count` steps."""
    for number in range(20):
        token.fact("f", field(INTEGER, number))
    token.rule(token.predicate("g"),
               *(token.predicate("f", field(VARIABLE, token.symbol(f"v{n}"))) for n in range(count)))


# What to append, a size within the limit, one beyond it, and the refusal's status.
LIMITS: list[tuple[Callable[[Token, int], None], int, int, int]] = [
    (characters, 64_000, 1_000_000, 401),
    (blocks, 32, 300, 401),
    (nesting, 32, 5000, 401),
    (name_bytes, 128, 40_000, 401),
    (predicates, 64, 8000, 401),
    (uses_of_a_long_string, 10, 4500, 401),
    (derived_facts, 31, 2000, 403),
    (rounds, 99, 300, 403),
    (pattern_bytes, 256, 40_000, 403),
    (joined_predicates, 2, 64, 403),
]


class Tokens(DaemonCase):
    def test_appended_blocks(self) -> None:
        self.start(limits={"headerBytes": MIB})
        granted = self.grant("--connector=test", "--source=hook").split()[-1]
        for write, within, beyond, refusal in LIMITS:
            for size, status in (within, 202), (beyond, refusal):
                with self.subTest(write.__name__, size=size):
                    token = Token(granted)
                    write(token, size)
                    bell = {"playerId": self.bystander, "signal": "hook.bell", "source": "hook",
                            "dedupeKey": write.__name__}
                    answer = call(self.port, "POST /v1/signals", bell, bearer(token.append()))
                    self.assertEqual(answer.status, status, answer)


if __name__ == "__main__":
    unittest.main()
