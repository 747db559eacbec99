#!/bin/sh
# The lighthouse's terminal, as an exec source: each line written to the named pipe `keyboard` is an event.
set -eu

# Opened for writing too, so that the pipe does not end when a typist leaves.
while IFS= read -r line; do
    jq --null-input --compact-output --arg id "$(date +%s.%N)" --arg text "$line" '{$id, kind: "typed", $text}'
done <>keyboard
