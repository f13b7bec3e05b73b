# shellcheck shell=bash
# What the parts of .ci/platforms share: their folders, and the tools that they install once.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# Apart from ordinary builds, which use another compiler.
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}/platforms")
export CARGO_TARGET_DIR
tools=$CARGO_TARGET_DIR/tools
mkdir -p "$tools"

step() {
    printf '\n== %s (at %d:%02d)\n' "$*" $((SECONDS / 60)) $((SECONDS % 60))
}

fail() {
    echo "error: $*" >&2
    exit 1
}

apt_install() {
    if ! dpkg -s "$@" >/dev/null 2>&1; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
    fi
}

# once NAME: has `install_NAME FOLDER` fill $tools/NAME, unless it has. An install that was cut short starts again.
once() {
    local folder=$tools/$1
    [ ! -e "$folder.installed" ] || return 0
    step "Installing $1"
    rm -rf "$folder"
    "install_$1" "$folder"
    touch "$folder.installed"
}

conda_install() {
    command -v micromamba >/dev/null || fail "micromamba is missing; install it, and put it on PATH"
    local log
    log=$(micromamba create -y -c conda-forge -p "$@" 2>&1) || fail "$log"
}

# The oldest compiler that we support, with the source of its standard library. conda-forge has that library
# built for few targets, so cargo builds it.
install_rust() {
    local version
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    conda_install "$1" --no-deps {rust,rust-src,"rust-std-$(uname -m)-unknown-linux-gnu"}"=$version"
}

use_rust() {
    apt_install gcc libc6-dev
    once rust
    # RUSTC_BOOTSTRAP allows -Zbuild-std.
    export PATH=$tools/rust/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_INCREMENTAL=${CARGO_INCREMENTAL:-0}
}
