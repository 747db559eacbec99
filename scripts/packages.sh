# shellcheck shell=bash
# shellcheck disable=SC2034  # The lists are read by name, in install_missing.
# The Debian 12 packages behind each verb of ./dev, and how the missing ones are installed.
# "command:package" is needed only when that command is not found, whoever provided it.

build_packages=(
    c++:g++ cmake:cmake ninja:ninja-build ccache:ccache pkg-config:pkg-config
    libboost1.81-dev libcli11-dev libcurl4-openssl-dev libprotozero-dev libre2-dev libsodium-dev
    libspdlog-dev libsqlite3-dev libssl-dev libutf8proc-dev nlohmann-json3-dev
    catch2 libcpp-httplib-dev libedit-dev librapidcheck-dev
)
demo_packages=(curl:curl jq:jq openssl:openssl)
node_packages=(ca-certificates node:nodejs npm:npm)
mono_packages=(mcs:mono-mcs mono:mono-runtime)
test_packages=(nginx:nginx-light prlimit:util-linux python3:python3)
lint_packages=(clang-format:clang-format clang-tidy:clang-tidy flake8 git:git mypy shellcheck:shellcheck)
bench_packages=(redis-server:redis-server)

is_present() {
    if [[ $1 == *:* ]]; then
        PATH=$PATH:/usr/sbin command -v "${1%%:*}" >/dev/null
    else
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
    fi
}

# install_missing GROUP…, where a group is the first word of a list above.
install_missing() {
    local group entry list missing=() as_root=()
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
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
