#!/usr/bin/env bash
# A webhook opens a door in a game's save, once.
# shellcheck disable=SC2016  # Commands are quoted so that they can be printed exactly as they run.
set -euo pipefail

if [[ $# -gt 0 && $* != --stay ]]; then
    echo 'Usage: ./dev demo [--stay | --stream]' >&2
    exit 2
fi

# shellcheck source=scripts/demo_steps.sh
source "$(dirname "$0")/demo_steps.sh"

read_save=$'jq -c \'.state | {door: .props["landing.door"], flags, cursor: .reality.cursor}\' save.json'
listen='reality-game listen --game=game.json --save=save.json --link=link.json'

step "1. An operator starts a bridge for the lighthouse game"
show "PATH=$(printf %q "$bin"):\$PATH"
show "cd $(printf %q "$folder") && cp $(printf %q "$checkout/examples/lighthouse/game.json") ."
show 'reality-game manifest --game=game.json > manifest.json'
show 'reality-bridge init --manifest=manifest.json --dir=bridge'
show 'reality-bridge start --dir=bridge --port=0 > bridge.log 2>&1 & bridge=$!'
await "the bridge" grep -q bridge.listening bridge.log
show 'port=$(grep -oP "127.0.0.1:\K\d+" bridge.log); url=http://127.0.0.1:$port'
show 'curl -sS $url/healthz'
claim "The bridge is up." '.status == "ok"'

step "2. A player pairs: the game shows a code, and the operator confirms it"
show 'reality-game pair --game=game.json --bridge=$url --link=link.json > pair.log 2>&1 &'
await "a pairing code" grep -q 'Pairing code' pair.log
show 'reality-bridge pair --dir=bridge $(grep -oP "Pairing code: \K\w+" pair.log)'
await "the link" test -s link.json
show "$listen > game.log 2>&1 & game=\$!"
await "the save" test -s save.json
show "$read_save"
claim "The game is running, and its door has never opened." '.door != "open" and .flags.door_openings == null'

step "3. A signed webhook arrives from the outside world"
show 'player=$(jq -r .playerId link.json); secret=$(jq -r .webhooks.hook.secret bridge/config.json)'
show 'webhook() {
  body="{\"playerId\":\"$player\",\"event\":\"$1\",\"id\":\"$2\"}"
  hmac=$(printf %s "$body" | openssl dgst -sha256 -hmac "$secret" -r | cut -c1-64)
  curl -sS $url/v1/hooks/hook -H "X-Web-Scumm-Signature: sha256=$hmac" -d "$body"
}'
show 'webhook door delivery-1'
claim "Accepted as signal 1, and on disk." '.sequence == 1 and .duplicate == false'

step "4. The signal comes down the stream, and the door opens in the save"
show 'curl -sN $url/v1/events -H "Authorization: Bearer $(jq -r .capability link.json)" > stream.log &'
await "the signal on the stream" grep -q '^data: ' stream.log
show 'grep -A2 ^id: stream.log | cut -c1-80'
await "the game applying the signal" grep -q applied game.log
show 'grep applied game.log'
show "$read_save"
claim "The door is open." '.door == "open" and .flags.door_openings == 1 and .cursor == 1'
show 'curl -sS $url/v1/admin/players/$player -H "Authorization: Bearer $(cat bridge/admin-token)" | jq -c {acked}'
claim "The game saved, then acknowledged." '.acked == 1'

step "5. The sender repeats itself"
show 'webhook door delivery-1'
claim "A duplicate: no new signal." '.sequence == 1 and .duplicate'

step "6. Both ends are killed and restarted, and the sender repeats itself again"
show '{ kill -9 $bridge $game; wait; } 2> /dev/null'
show 'reality-bridge start --dir=bridge --port=$port > restarted.log 2>&1 &'
await "the restarted bridge" grep -q bridge.listening restarted.log
show 'webhook door delivery-1'
claim "Still a duplicate." '.sequence == 1 and .duplicate'
show 'webhook bell delivery-2'
claim "A new event waits for the game as signal 2." '.sequence == 2 and .duplicate == false'
show "timeout 30 $listen --until=2"
show "$read_save"
claim "Three door webhooks and two crashes later, the door has opened once." \
    '.door == "open" and .flags.door_openings == 1 and .flags.bell_rings == 1 and .cursor == 2'

if (($# == 0)); then
    printf '\nTo keep the bridge running, with its console and a game in your browser: ./dev demo --stay\n'
    exit
fi

step "7. The bridge stays up, and a browser game is served on another origin"
trap 'exit 0' INT TERM
mkdir site
cp -r "$checkout/examples/web" "$checkout/examples/lighthouse" site
cp -r "$checkout/sdk/web" site/web/reality-bridge
# Without the engine as WebAssembly, which ./dev builds into $REALITY_CORE, there is only the page with the door.
game_page=web/
if [[ ${REALITY_CORE:-} ]]; then
    cp "$REALITY_CORE"/reality-core.{js,wasm} site/web/reality-bridge
    game_page=web/adventure.html
fi
python3 -u -m http.server 0 --bind 127.0.0.1 --directory site >page.log 2>&1 &
await "the page's server" grep -qP 'port \d+ ' page.log
show 'page=http://127.0.0.1:$(grep -oP "port \K\d+" page.log)'
show 'config=$(jq --arg page $page ".origins = [\$page]" bridge/config.json) && echo "$config" > bridge/config.json'
show 'reality-bridge reload --dir=bridge'
# shellcheck disable=SC2154  # The commands given to show set these.
{
    echo '#!/usr/bin/env bash'
    declare -p no_proxy url secret
    declare -f webhook
    echo 'player=${1:?Usage: send-webhook PLAYER door|bell}; webhook "${2:-door}" "$(openssl rand -hex 8)"; echo'
} >send-webhook
chmod 700 send-webhook

here=$(printf %q "$folder")
# shellcheck disable=SC2154
cat <<TEXT

  Console          $url/console
  Operator token   cat $here/bridge/admin-token
  Game             $page/$game_page?bridge=$url

Press Pair in the game. Then, in another terminal, with the CODE and the PLAYER that it shows:

  Confirm it       $(printf %q "$bin")/reality-bridge pair --dir=$here/bridge CODE
  Open the door    $here/send-webhook PLAYER door

Ctrl-C stops everything and deletes $folder.
TEXT
wait
