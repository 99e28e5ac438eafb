#!/bin/sh
# Installs what pip cannot, if it is missing: install.sh python | browser | test-tools
set -eu

has() { for name in "$@"; do command -v "$name" >/dev/null && return 0; done; return 1; }
fail() { echo "$1" >&2; exit 1; }

apt_install() {
    has apt-get || return 1
    if [ "$(id -u)" = 0 ]; then as_root=; elif has sudo; then as_root=sudo; else return 1; fi
    echo "Installing $* with apt"
    $as_root apt-get update -qq &&
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

case "$1" in
python)
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "Python 3.11 or later is needed. Name one, as in: make PYTHON=python3.12"
    "$PYTHON" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || fail "Install Python's venv module."
    ;;
browser)
    .venv/bin/python -m scripts.has_browser ||
        apt_install chromium-headless-shell fonts-liberation ||
        .venv/bin/playwright install --with-deps --only-shell chromium ||
        fail "No browser could be installed. Install Chromium 149 or later, and put it on PATH or in AUDITOR_BROWSER."
    ;;
test-tools)
    missing=
    has chromium chromium-browser google-chrome || missing="$missing chromium"
    has redis-server || missing="$missing redis-server"
    has Xvfb || missing="$missing xvfb"
    has xdotool || missing="$missing xdotool"
    has git || missing="$missing git"
    # shellcheck disable=SC2086
    [ -z "$missing" ] || apt_install $missing || fail "The tests need these too; install them:$missing"
    ;;
esac
