#!/usr/bin/env bash
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"
export HOME=$folder XDG_CONFIG_HOME=$folder/.config XDG_DATA_HOME=$folder/.local TERM=dumb
cmake --install "$build" --prefix "$folder/prefix" --component programs >/dev/null
PATH=$folder/prefix/bin:$PATH
mkdir -p typing/saves
touch typing/save.json "typing/two words.json"

contains "$(python3 "$checkout/tests/package/press_tab.py" "$folder/prefix/share" typing)" "all completed"
