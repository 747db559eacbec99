# shellcheck shell=bash
# shellcheck disable=SC2034  # The variables are for the tests.
# Each test gets the build folder as its argument, and runs in a fresh folder.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/../.." && pwd)
build=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
trap 'echo "$0:$LINENO: failed: $BASH_COMMAND" >&2' ERR
cd "$folder"

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

skip() {
    echo "skipped: $1"
    exit 77
}

# same ACTUAL EXPECTED
same() { [[ $1 == "$2" ]] || fail "expected: $2" "got: $1"; }
# contains TEXT PART
contains() { [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"; }
# lacks TEXT PATTERN
lacks() { if grep -E -m5 -- "$2" <<<"$1" >&2; then fail "expected nothing like: $2"; fi; }
