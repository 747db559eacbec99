#!/usr/bin/env bash
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"
# shellcheck source=scripts/packages.sh
source "$checkout/scripts/packages.sh"

# Stand-ins for the system's tools note what is asked of them. This machine has a Redis unit of its own.
mkdir bin
printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
cat >bin/apt-get <<'TEXT'
#!/bin/sh
[ "$1" = install ] || exit 0
echo install >>calls
[ ! -e broken ]
TEXT
cat >bin/systemctl <<'TEXT'
#!/bin/sh
if [ "$1" = cat ]; then [ "$2" = redis-server.service ]; else echo "$*" >>calls; fi
TEXT
chmod +x bin/*
PATH=$folder/bin:$PATH
runs_systemd() { true; }
is_present() { [[ $1 != caddy:* && $1 != redis-server:* ]]; }

expected='--quiet mask --runtime caddy.service
install
--quiet unmask --runtime caddy.service
--quiet disable --now caddy.service'
install_missing test bench
same "$(<calls)" "$expected"

rm calls
touch broken
if install_missing test bench; then fail "a failed installation passed for a good one"; fi
same "$(<calls)" "$expected"
