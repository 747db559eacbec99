#!/usr/bin/env bash
# postgres.sh FOLDER PORT [SERVER OPTION…]: becomes a PostgreSQL server on loopback for a test or a benchmark.
# The first run makes its data in FOLDER. The user `bridge` needs no password. SIGINT stops it.
set -euo pipefail
folder=$(realpath "$1")
port=$2

# Debian keeps the server's programs off the PATH.
PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)

as_owner=()
if ((EUID == 0)); then
    # PostgreSQL refuses to run as root.
    chown nobody "$folder"
    as_owner=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups --pdeathsig=keep)
fi
cd "$folder"
if [[ ! -d data ]]; then
    "${as_owner[@]}" initdb --pgdata=data --username=bridge --auth=trust --encoding=UTF8 --locale=C --no-sync >/dev/null
fi
exec "${as_owner[@]}" postgres -D data -h 127.0.0.1 -p "$port" -k '' "${@:3}"
