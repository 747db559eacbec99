#!/usr/bin/env bash
# deb.sh BUILD OUT: packs what `cmake --install BUILD` installs into a .deb in the folder OUT, and prints its path.
set -euo pipefail
umask 022

packaging=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "$1")
mkdir -p "$2"
out=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# dpkg-shlibdeps expects the layout of a source package.
root=$work/debian/reality-bridge
mkdir -p "$root/DEBIAN"
touch "$work/debian/control"
DESTDIR=$root cmake --install "$build" --prefix /usr --strip >/dev/null

cd "$root"
gzip -9n usr/share/man/man1/*
mv usr/share/doc/reality-bridge/{LICENSE,copyright}
# Debian's zsh keeps site-functions for /usr/local.
mv usr/share/zsh/{site-functions,vendor-completions}
chmod -R u+w,go=u-w .

version=$(usr/bin/reality-bridge --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
mapfile -t binaries < <(find "$root/usr/bin" "$root/usr/lib" -type f \( -path '*/bin/reality-*' -o -name '*.so.*' \))
libraries=$(cd "$work" && dpkg-shlibdeps --warnings=0 -O "${binaries[@]}")

sed -e "s/@version@/$version/" -e "s/@architecture@/$architecture/" -e "s#@libraries@#${libraries#*=}#" \
    -e "s/@size_kib@/$(du -sk --apparent-size usr | cut -f1)/" "$packaging/debian/control.in" >DEBIAN/control
install -m 755 "$packaging"/debian/{postinst,prerm,postrm} DEBIAN/
echo 'activate-noawait ldconfig' >DEBIAN/triggers
echo "libreality 0 reality-bridge (>= $version)" >DEBIAN/shlibs
find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums

package=$out/reality-bridge_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$work/package.deb" >/dev/null
mv "$work/package.deb" "$package"
echo "$package"
