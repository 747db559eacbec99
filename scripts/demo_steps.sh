# shellcheck shell=bash
# What the demos share. They run the programs in $REALITY_BIN (default build/bin), in a folder that goes when they end.

checkout=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck disable=SC2034
bin=$(cd "${REALITY_BIN:-$checkout/build/bin}" && pwd)
folder=$(mktemp -d)
export no_proxy=127.0.0.1

bold='' cyan='' green='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then
    bold=$'\e[1m' cyan=$'\e[36m' green=$'\e[32m' plain=$'\e[0m'
fi

clean_up() {
    local job
    for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
    wait
    rm -rf "$folder"
}
trap clean_up EXIT

fail() {
    printf '\n✖  The demo failed: %s\n' "$1" >&2
    tail -n 5 "$folder"/*.log >&2 || true
    exit 1
}

step() { printf '\n%s%s%s\n' "$bold" "$1" "$plain"; }

# show COMMAND: prints it, runs it in this shell, and prints its output, which stays in $output.
show() {
    local status=0
    printf '  %s$ %s%s\n' "$cyan" "${1//$'\n'/$'\n'    }" "$plain"
    eval "$1" >"$folder/output" 2>&1 || status=$?
    output=$(<"$folder/output")
    [[ -z $output ]] || printf '    %s\n' "${output//$'\n'/$'\n'    }"
    ((status == 0)) || fail "that command exited with $status"
}

# await WHAT COMMAND…: waits until the command succeeds.
await() {
    local deadline=$((SECONDS + 30))
    until "${@:2}" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "no sign of $1"
        sleep 0.05
    done
}

# claim TEXT FILTER: says TEXT, provided that the jq filter holds for the last output.
claim() {
    [[ $(jq "$2" <<<"$output") == true ]] || fail "this is not so: $1"
    printf '  %s✔  %s%s\n' "$green" "$1" "$plain"
}
