#!/usr/bin/env bash
# A streamer connects a channel from the game, and viewers play along. Twitch is a stand-in on this machine.
# shellcheck disable=SC2016  # Commands are quoted so that they can be printed exactly as they run.
set -euo pipefail

# shellcheck source=scripts/demo_steps.sh
source "$(dirname "$0")/demo_steps.sh"

read_save='jq -c .state.flags save.json'
read_channel='curl -sS "$twitch/channel?channel=streamer" | jq -c'
holds() { eval "$1" | jq -e "$2"; }

# expect TEXT COMMAND FILTER: waits until the jq filter holds for the command's output, and shows that.
expect() {
    await "this: $1" holds "$2" "$3"
    show "$2"
    claim "$1" "$3"
}

step "1. An operator starts a bridge, and gives Twitch no address"
show "PATH=$(printf %q "$bin"):\$PATH"
show "cd $(printf %q "$folder") && cp $(printf %q "$checkout/examples/stream")/*.json ."
show "node $(printf %q "$checkout/tests/twitch/stand-in/main.mjs") > twitch.log 2>&1 &"
await "the stand-in" grep -q standIn twitch.log
show 'twitch=$(jq -r .standIn twitch.log)'
show 'reality-game manifest --game=game.json > manifest.json'
show 'reality-bridge init --manifest=manifest.json --dir=bridge --no-demo-webhooks > /dev/null'
show 'reality-bridge connector add twitch-live twitch --dir=bridge --from=twitch.json --options="$(cat twitch.log)"'
show 'reality-bridge start --dir=bridge --port=0 > bridge.log 2>&1 &'
await "the bridge" grep -q bridge.listening bridge.log
show 'url=http://$(grep -oPm1 "127.0.0.1:\d+" bridge.log)'

step "2. The game shows a code, and the streamer enters it at Twitch"
show 'reality-game pair --game=game.json --bridge=$url --link=link.json --connect=twitch > pair.log 2>&1 &'
await "a code" grep -q Code: pair.log
show 'cat pair.log; curl -sS "$(grep -oP "Open \K.*" pair.log)"'
await "the link" test -s link.json
show 'reality-game listen --game=game.json --save=save.json --link=link.json > game.log 2>&1 & game=$!'
expect "The channel is heard, and has the game's rewards." "$read_channel '{subscriptions, onOffer}'" \
    '(.subscriptions | length) == 3 and (.onOffer | length) == 2'
show 'viewer() { curl -sS "$twitch/$1" -d channel=streamer -d viewer=moth -d "$2" > /dev/null; }'

step "3. A viewer pays to heal a delver who has no wound"
show 'viewer redeem "reward=Heal the delver"'
expect "The game declined, so the points are back." "$read_channel .redemptions" '.[0].status == "CANCELED"'

step "4. A cheer spawns bats by its amount, and chat votes"
show 'viewer cheer bits=250; viewer chat "text=!left"'
expect "25 bats, and the vote has ended." "$read_save" '.bats == 25 and .way == "left"'

step "5. The socket drops, and a viewer redeems in that gap"
show 'curl -sS $twitch/drop -d channel=streamer > /dev/null; viewer redeem "reward=Carve my tombstone"'
expect "The name is on the tombstone." "$read_save" '.tombstone == "Moth"'
expect "The redemption is fulfilled, and answered in chat." "$read_channel '{redemptions, chat}'" \
    '.redemptions[1].status == "FULFILLED" and .chat == ["Rest in peace, Moth."]'

step "6. The streamer closes the game"
show 'kill $game'
expect "The rewards are paused." "$read_channel '{onOffer}'" '.onOffer == []'
