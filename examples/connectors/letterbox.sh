#!/bin/sh
# An exec source: each text file moved into a folder is a letter, removed once the bridge has it.
#
#   "letters": {"type": "exec", "command": ["./letterbox.sh", "inbox"],
#               "rules": [{"words": ["open", "sesame"], "to": "everyone", "signal": "hook.door"}]}
set -eu
folder=${1:?usage: letterbox.sh FOLDER}

while true; do
    for letter in "$folder"/*.txt; do
        [ -f "$letter" ] || continue
        # The same file gives the same id, so a crash before the rm repeats nothing.
        id="$(date --reference="$letter" +%s.%N) $letter"
        jq --compact-output --raw-input --slurp --arg id "$id" '{$id, kind: "letter", text: .}' <"$letter"
        read -r answer
        case $(printf %s "$answer" | jq --raw-output .outcome) in
            unreadable | too-large) mv -- "$letter" "$letter.refused" ;;
            *) rm -- "$letter" ;;
        esac
    done
    sleep 1
done
