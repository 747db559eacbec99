#!/usr/bin/env bash
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"
command -v dpkg-shlibdeps >/dev/null || skip "needs Debian's packaging tools"

package=$(DPKG_DEB_COMPRESSOR_LEVEL=1 "$checkout/packaging/deb.sh" "$build" dist)
dpkg-deb --extract "$package" root
dpkg-deb --control "$package" control
manual=$folder/root/usr/share/doc/reality-bridge

same "$(root/usr/bin/reality-bridge --version)" "reality-bridge $(dpkg-deb --field "$package" Version)"
for library in libc6 libcurl4 libsodium libsqlite3 libssl; do
    contains "$(dpkg-deb --field "$package" Depends)" "$library"
done
(cd root && md5sum --quiet --check ../control/md5sums)
ls control/{postinst,prerm,postrm} "$manual"/{copyright,docs/operations.md} \
    root/usr/{include/reality.h,lib/{sysusers.d,tmpfiles.d}/reality-bridge.conf} \
    root/usr/share/{man/man1/reality-bridge.1.gz,zsh/vendor-completions/_reality-bridge} >/dev/null
for unit in "$checkout"/systemd/*.{service,socket,timer}; do
    cmp "$unit" "root/usr/lib/systemd/system/${unit##*/}"
done

# dpkg removes what a package owns, so it must own no data. Only root may change what it does own.
same "$(ls root)" usr
same "$(dpkg-deb --contents "$package" | cut -d' ' -f2 | sort -u)" root/root
same "$(find root/usr ! -type l \( -perm /6022 -o ! -perm -004 \))" ""
lacks "$(readelf --dynamic root/usr/bin/*)" 'RPATH|RUNPATH'

grep -roP --include='*.md' '\]\(\K(?!https?:)[^)#]+(?=[^)]*\))' "$manual" | while IFS=: read -r page target; do
    [[ -e ${page%/*}/$target ]] || fail "${page#"$manual/"} links to $target, which is not in the package"
done

# The demo takes the game from beside itself, which here is the packaged one.
install -D --target-directory="$manual/scripts" "$checkout"/scripts/demo{,_steps}.sh
contains "$(REALITY_BIN=root/usr/bin "$manual/scripts/demo.sh")" "the door has opened once"

libraries=$(dirname "$(find "$folder/root" -name libreality.so)")
read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs reality)
printf '#include <reality.h>\n#include <stdio.h>\nint main(void) { puts(reality_version()); }\n' >version.c
cc version.c -o version "${flags[@]}"
same "$(LD_LIBRARY_PATH=$libraries ./version)" "$(dpkg-deb --field "$package" Version)"
