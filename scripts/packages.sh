# shellcheck shell=bash
# shellcheck disable=SC2034  # The lists are read by name, in install_missing.
# The Debian 12 packages behind each verb of ./dev, and how the missing ones are installed.
# "command:package" is needed only when that command is not found, whoever provided it.

build_packages=(
    c++:g++ cmake:cmake ninja:ninja-build ccache:ccache pkg-config:pkg-config
    libboost1.81-dev libcli11-dev libcurl4-openssl-dev libpq-dev libprotozero-dev libre2-dev libsodium-dev
    libqrencode-dev libspdlog-dev libsqlite3-dev libssl-dev libutf8proc-dev nlohmann-json3-dev
    libgmime-3.0-dev libmosquitto-dev libpugixml-dev libssh-dev libxml2-dev zlib1g-dev
    catch2 libcpp-httplib-dev libedit-dev librapidcheck-dev
)
demo_packages=(curl:curl jq:jq openssl:openssl)
stay_packages=(python3:python3)
node_packages=(ca-certificates node:nodejs npm:npm)
mono_packages=(mcs:mono-mcs mono:mono-runtime)
package_packages=(dpkg-shlibdeps:dpkg-dev)
test_packages=(
    caddy:caddy chromium:chromium fish:fish git:git groff:groff-base nginx:nginx-light prlimit:util-linux python3:python3
    strace:strace systemd-analyze:systemd zsh:zsh
    dovecot-imapd mosquitto:mosquitto mosquitto_pub:mosquitto-clients ssh:openssh-client telnet:inetutils-telnet
    pgbouncer:pgbouncer python3-aiosmtpd zbarimg:zbar-tools
)
sources_packages=(dpkg-source:dpkg-dev xz:xz-utils)
sdk_packages=(
    chromium:chromium firefox-esr:firefox-esr g++-mingw-w64-x86-64-posix love:love unzip:unzip wine zip:zip
    # Without it, a program fails to start whenever Linux happens to put its heap at an address that Windows fixes.
    wine64-preloader
)
lint_packages=(
    clang-format:clang-format clang-tidy:clang-tidy flake8 git:git luacheck:lua-check mypy python3-aiosmtpd
    shellcheck:shellcheck
)
fuzz_packages=(clang++:clang libclang-rt-14-dev)
postgres_packages=(postgresql-15 setpriv:util-linux)
bench_packages=(libnginx-mod-nchan mosquitto:mosquitto nats-server nginx:nginx-light redis-server:redis-server)

# Debian starts and enables a server as it installs it. Ours are only ever run by a test, on a port of its own.
declare -A service_of=(
    [caddy]=caddy.service [dovecot-imapd]=dovecot.service [mosquitto]=mosquitto.service
    [nats-server]=nats-server.service [nginx-light]=nginx.service [pgbouncer]=pgbouncer.service
    [postgresql-15]=postgresql.service [redis-server]=redis-server.service
)

runs_systemd() { [[ -d /run/systemd/system ]]; }

is_present() {
    if [[ $1 == *:* ]]; then
        PATH=$PATH:/usr/sbin command -v "${1%%:*}" >/dev/null
    else
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
    fi
}

# install_missing GROUP…, where a group is the first word of a list above.
install_missing() {
    local group entry list missing=() as_root=() services=() status=0
    for group in "$@"; do
        list="${group}_packages[@]"
        for entry in "${!list}"; do
            is_present "$entry" || missing+=("${entry#*:}")
        done
    done
    ((${#missing[@]} > 0)) || return 0

    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian. Make sure that you have your system's equivalents of: ${missing[*]}" >&2
        return 0
    fi
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing${as_root:+ with sudo}: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq

    for entry in "${missing[@]}"; do
        entry=${service_of[$entry]:-}
        # A unit that exists already is the developer's own.
        if [[ $entry ]] && runs_systemd && ! systemctl cat "$entry" &>/dev/null; then services+=("$entry"); fi
    done
    ((${#services[@]} == 0)) || "${as_root[@]}" systemctl --quiet mask --runtime "${services[@]}"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null || status=$?
    for entry in "${services[@]}"; do
        "${as_root[@]}" systemctl --quiet unmask --runtime "$entry"
        "${as_root[@]}" systemctl --quiet disable --now "$entry" || echo "Could not disable $entry." >&2
    done
    return "$status"
}
