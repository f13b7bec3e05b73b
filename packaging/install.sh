#!/bin/sh
# Installs afterrun: one file, which is checked against the checksums below and then moved into place.
#
# usage: install.sh [--to FOLDER] [--from URL_OR_FOLDER]
set -eu

# packaging/build.py fills these in.
from='@DOWNLOADS@'
checksums='@CHECKSUMS@'

fail() {
    printf 'error: %s\n next: %s\n' "$1" "$2" >&2
    exit 2
}

target() {
    case $(uname -s)/$(uname -m) in
    Linux/x86_64) echo x86_64-unknown-linux-musl ;;
    Linux/aarch64 | Linux/arm64) echo aarch64-unknown-linux-musl ;;
    Darwin/arm64) echo aarch64-apple-darwin ;;
    Darwin/x86_64) echo x86_64-apple-darwin ;;
    MINGW*/x86_64 | MSYS*/x86_64) echo x86_64-pc-windows-msvc ;;
    *) echo unknown ;;
    esac
}

has() { command -v "$1" >/dev/null; }

# fetch SOURCE FILE
fetch() {
    if [ -d "$from" ]; then
        cp -- "$1" "$2"
    elif has curl; then
        curl -fsSL -o "$2" -- "$1"
    elif has wget; then
        wget -q -O "$2" -- "$1"
    else
        fail "neither curl nor wget is installed" "install one, or download $1 and name its folder with --from"
    fi
}

sha256() {
    if has sha256sum; then
        sha256sum
    elif has shasum; then
        shasum -a 256
    else
        fail "the download cannot be checked" "install sha256sum or shasum"
    fi
}

# All of it is in a function, so that a script cut short by its download does nothing.
main() {
    to=${HOME:+$HOME/.local/bin}
    while [ $# -gt 0 ]; do
        case $1/${2:+given} in
        --to/given) to=$2 ;;
        --from/given) from=$2 ;;
        *) fail "cannot use the argument $1" "usage: install.sh [--to FOLDER] [--from URL_OR_FOLDER]" ;;
        esac
        shift 2
    done
    [ -n "$to" ] || fail "there is no home folder" "name a folder with --to"
    [ -n "$from" ] || fail "this installer was built with no address" "name the archives' folder with --from"
    case $from in *://*) ;; *) [ -d "$from" ] || fail "$from is no folder and no URL" "name the archives' folder with --from" ;; esac
    case $to in /*) ;; *) to=$PWD/$to ;; esac

    archive=afterrun-$(target).tar.gz
    expected=$(printf '%s\n' "$checksums" | sed -n "s/  $archive\$//p")
    [ -n "$expected" ] || fail "afterrun is not built for $(uname -sm)" "build it from its source, with cargo"
    case $archive in *windows*) name=afterrun.exe ;; *) name=afterrun ;; esac
    [ ! -d "$to/$name" ] || fail "$to/$name is a folder" "name another place with --to"

    # Beside the destination, so that the last step is a rename.
    draft=$(mkdir -p "$to" && mktemp -d "$to/.afterrun.XXXXXX") || fail "cannot write in $to" "name another folder with --to"
    trap 'rm -rf "$draft"' EXIT
    trap 'exit 2' HUP INT TERM

    fetch "$from/$archive" "$draft/archive" || fail "cannot get $from/$archive" "try again, or name a copy's folder with --from"
    actual=$(sha256 <"$draft/archive")
    [ "${actual%% *}" = "$expected" ] ||
        fail "$archive has the wrong checksum, so nothing was installed" "try again, with the installer of the same release"
    tar -xzof "$draft/archive" -C "$draft" "$name" || fail "cannot unpack $archive in $to" "see that the disk has room"
    version=$("$draft/$name" --version) || fail "the program does not run here" "try another folder, or build it with cargo"
    mv -f "$draft/$name" "$to/$name"

    echo "Installed $version as $to/$name."
    case :$PATH: in
    *:"$to":*) echo "Next  afterrun demo" ;;
    *) echo "Add $to to your PATH, then try: afterrun demo" ;;
    esac
}

main "$@"
