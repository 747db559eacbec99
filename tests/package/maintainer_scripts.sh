#!/usr/bin/env bash
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"
((EUID == 0)) || skip "only root can give a folder to another user"

# DPKG_ROOT confines the scripts to this folder.
export DPKG_ROOT=$folder/root
scripts=$checkout/packaging/debian
data=root/var/lib/reality-bridge
mkdir -p root/etc/systemd/system/multi-user.target.wants
DESTDIR=$DPKG_ROOT cmake --install "$build" --prefix /usr --component service >/dev/null

contains "$("$scripts/postinst" configure)" operations.md
IFS=: read -r _ _ user group _ home shell < <(grep '^reality-bridge:' root/etc/passwd)
same "$home ${shell##*/}" "/var/lib/reality-bridge nologin"
same "$(stat -c '%u %g %a' $data)" "$user $group 700"
same "$(find root/etc/systemd -type l)" ""

echo keys >$data/config.json
ln -s /usr/lib/systemd/system/reality-bridge.service root/etc/systemd/system/multi-user.target.wants/
"$scripts/prerm" upgrade 0.2.0
"$scripts/postrm" upgrade 0.2.0
same "$("$scripts/postinst" configure 0.1.0)" ""
"$scripts/prerm" remove
"$scripts/postrm" remove
contains "$(find root/etc/systemd -type l)" reality-bridge.service

contains "$("$scripts/postrm" purge)" "Kept /var/lib/reality-bridge"
same "$(find root/etc/systemd -type l)" ""
same "$(<$data/config.json)" keys
grep -q "^reality-bridge:x:$user:" root/etc/passwd
