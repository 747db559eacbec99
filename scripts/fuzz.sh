#!/usr/bin/env bash
# fuzz.sh [TARGET|all] [SECONDS]: runs libFuzzer on each target in turn. Corpora stay in build/fuzz/corpus/, so
# that a later run goes on from this one.
set -euo pipefail
cd "$(dirname "$0")/.."

program=build/fuzz/bin/reality-fuzz
# A lone number is the time.
[[ $# != 1 || ! $1 =~ ^[0-9]+$ ]] || set -- all "$1"
wanted=${1:-all}
seconds=${2:-20}
mapfile -t targets < <(env -u REALITY_FUZZ "$program")
if [[ ! $seconds =~ ^[1-9][0-9]*$ || " all ${targets[*]} " != *" $wanted "* ]]; then
    echo "Usage: ./dev fuzz [TARGET] [SECONDS], where TARGET is one of: all ${targets[*]}" >&2
    exit 2
fi
[[ $wanted == all ]] || targets=("$wanted")

# The targets that make a store would otherwise spend their time syncing it.
[[ ! -w /dev/shm ]] || export TMPDIR=/dev/shm
export UBSAN_OPTIONS=print_stacktrace=1

status=0
for target in "${targets[@]}"; do
    corpus=build/fuzz/corpus/$target
    log=$corpus.log
    mkdir -p "$corpus"
    verdict=ok
    if ! REALITY_FUZZ=$target REALITY_FUZZ_SEEDS=$corpus "$program" "$corpus" -max_total_time="$seconds" \
        -timeout=25 -print_final_stats=1 -print_funcs=0 -artifact_prefix="$corpus-" &>"$log"; then
        verdict="FAILED: see $log, and keep the input that it names in tests/fuzz/findings/$target/"
        status=1
    fi
    printf '%-18s %9s executions  %s\n' "$target" "$(awk '/number_of_executed_units/ { print $2 }' "$log")" "$verdict"
done
exit "$status"
