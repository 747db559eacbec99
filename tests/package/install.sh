#!/usr/bin/env bash
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"

cmake --install "$build" --prefix "$folder/prefix" >/dev/null
units=$(cat prefix/lib/systemd/system/*.service)
contains "$units" "ExecStart=$folder/prefix/bin/reality-bridge start"
contains "$units" "exec $folder/prefix/bin/reality-bridge backup"
lacks "$units" /usr/bin/reality-

# check_page PAGE PROGRAM [COMMAND…]: all that the help offers, here and below, is on the page.
check_page() {
    local help word
    help=$("prefix/bin/$2" "${@:3}" --help)
    contains "$1" "${*:2}"
    while read -r word; do contains "$1" "$word"; done < <(grep -oP '^  \K--[a-z-]+' <<<"$help")
    while read -r word; do
        check_page "$@" "$word"
    done < <(sed -n '/^Subcommands:/,/^$/p' <<<"$help" | grep -oP '^  \K[a-z-]+')
}

for program in reality-bridge reality-connector reality-game; do
    page=$(groff -k -man -Tutf8 -ww -P-cbou -rLL=400n "prefix/share/man/man1/$program.1" 2>warnings)
    same "$(<warnings)" ""
    check_page "$page" $program
done
contains "$page" "reality-game replay --game=FILE FILE [OPTION]..."
contains "$page" "reality-game manifest --game=game.json > manifest.json"

status=0
prefix/bin/reality-bridge --generate=csh 2>refusal || status=$?
same $status 2
contains "$(<refusal)" 'expected man, bash, fish or zsh, got "csh"'
