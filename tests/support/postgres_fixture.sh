#!/usr/bin/env bash
# postgres_fixture.sh start|stop BUILD_FOLDER: the PostgreSQL server that one CTest run shares.
# It lives while CTest does and BUILD_FOLDER/postgres-<CTest's pid>/port exists, so an interrupted run leaves nothing.
set -euo pipefail
ctest=$PPID
state=$2/postgres-$ctest

keep_server() {
    trap '' HUP INT TERM
    folder=$(mktemp -d)
    "$(dirname "$0")/../../scripts/postgres.sh" "$folder" "$1" --fsync=off --full_page_writes=off \
        --max_connections=300 --max_wal_size=128MB &
    server=$!
    while [[ -e $state/port ]] && kill -0 "$ctest" && kill -0 "$server"; do sleep 0.2; done
    kill -QUIT "$server" || true
    wait "$server" || true
    cat "$state/log" >"$state.log"
    rm -rf "$folder" "$state"
}

if [[ $1 == stop ]]; then
    rm -f "$state/port"
    while [[ -d $state ]]; do sleep 0.05; done
    rm -f "$state.log"
    exit
fi

# A port below the ephemeral range may still be taken, so a few are tried.
for _ in 1 2 3; do
    port=$((20000 + RANDOM % 10000))
    mkdir -p "$state"
    echo "$port" >"$state/port"
    keep_server "$port" </dev/null &>"$state/log" &
    while [[ -d $state ]]; do
        if grep -qs 'ready to accept' "$state/log"; then exit; fi
        sleep 0.05
    done
    cat "$state.log" >&2
done
exit 1
