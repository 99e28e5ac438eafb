#!/bin/sh
# Installs what pip cannot, if it is missing: install.sh python | browser | test-tools
set -eu

VENV=${VENV:-.venv}

has() { for name in "$@"; do command -v "$name" >/dev/null && return 0; done; return 1; }
fail() { printf '%s\n' "$@" >&2; exit 1; }

can_use_apt() { has apt-get && { [ "$(id -u)" = 0 ] || has sudo; }; }

apt_install() {
    can_use_apt || return 1
    if [ "$(id -u)" = 0 ]; then as_root=; else as_root=sudo; fi
    echo "Installing $* with apt"
    $as_root apt-get update -qq &&
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

has_browser() { "$VENV/bin/python" -m scripts.has_browser; }

playwright_install() { "$VENV/bin/playwright" install --only-shell "$@" chromium; }

# On Linux, --with-deps runs apt-get, whatever the distribution.
download_browser() { { can_use_apt && playwright_install --with-deps; } || playwright_install; }

# Playwright names Ubuntu's packages, which is no help elsewhere, so this asks the loader.
missing_libraries() {
    has ldd || return 0
    playwright_install --dry-run | sed -n 's/^ *Install location: *//p' | while read -r folder; do
        find "$folder" -type f -name chrome-headless-shell -exec ldd {} + 2>/dev/null
    done | sed -n 's/^[[:space:]]*\(.*\) => not found$/  \1/p' | sort -u
}

install_browser() {
    advice="Install Chromium 149 or later, and put it on PATH or in AUDITOR_BROWSER."
    has_browser && return
    apt_install chromium-headless-shell fonts-liberation && has_browser && return
    download_browser || fail "No browser could be installed. $advice"
    has_browser && return
    libraries=$(missing_libraries)
    [ -n "$libraries" ] || fail "The downloaded browser cannot be used. $advice"
    fail "The downloaded browser needs these libraries:" "$libraries" \
        "Install the packages that have them, or your distribution's Chromium (Fedora: sudo dnf install chromium)."
}

# The tests of [browser] next use two real versions while Debian offers two. Without one, they use a stand-in.
unpack_older_browser() (
    folder=$VENV/older-chromium
    { [ ! -d "$folder" ] && has apt-cache; } || return 0
    versions=$(apt-cache madison chromium-headless-shell | awk '{ print $3 }' | sort -uV)
    oldest=$(echo "$versions" | head -n 1)
    { [ "$oldest" != "$(echo "$versions" | tail -n 1)" ] && [ "${oldest%%.*}" -ge 149 ]; } || return 0
    mkdir -p "$folder.partial" && cd "$folder.partial" &&
        apt-get download -qq "chromium-headless-shell=$oldest" "chromium-common=$oldest" 2>/dev/null &&
        for package in ./*.deb; do dpkg -x "$package" . && rm "$package"; done &&
        mv "$PWD" "${PWD%.partial}"
)

case "$1" in
python)
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "Python 3.11 or later is needed. Name one, as in: make PYTHON=python3.12"
    "$PYTHON" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || fail "Install Python's venv module."
    ;;
browser)
    install_browser
    ;;
test-tools)
    missing=
    has chromium chromium-browser google-chrome || missing="$missing chromium"
    has redis-server || missing="$missing redis-server"
    has nginx /usr/sbin/nginx || missing="$missing nginx"
    has Xvfb || missing="$missing xvfb"
    has xdotool || missing="$missing xdotool"
    has git || missing="$missing git"
    # shellcheck disable=SC2086
    [ -z "$missing" ] || apt_install $missing || fail "The tests need these too; install them:$missing"
    unpack_older_browser || echo "Debian's older Chromium could not be unpacked, so the tests use a stand-in."
    ;;
esac
