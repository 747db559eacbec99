#!/usr/bin/env bash
# Behind ./dev bench. The load generator starts every server itself, on loopback, and removes all it made.
set -euo pipefail
exec "$(dirname "$0")/../build/bin/reality-bench" "$@"
