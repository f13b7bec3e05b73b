# shellcheck shell=bash
# Wine, with a C: drive that holds git for Windows. Source tools.sh first.
: "${tools:?}"

# Debian's source of git. apt reads a copy of the machine's sources, and keeps its lists apart.
download_git() {
    mkdir -p sources lists/partial
    # shellcheck disable=SC2016 # apt fills these in
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Codename: bookworm' |
        sort -u >sources/debian.list
    local apart=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/sources"
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User=root)
    apt-get "${apart[@]}" update
    apt-get "${apart[@]}" source --download-only git
}

# No package that we can install has git for Windows. This one has no HTTP, and lacks Git for Windows' own patches.
install_git() (
    mkdir -p "$1/build" "$1/mingw64/bin"
    cd "$1/build" || return
    apt-get update -qq
    download_git
    tar -xf git_*.orig.tar.xz --strip-components 1
    # Headers are named in lower case here, and the test for a terminal crashes on a Unix pipe.
    sed -i 's/NTSecAPI.h/ntsecapi.h/' wrapper.c
    sed -i 's/Psapi.h/psapi.h/; s/tlHelp32.h/tlhelp32.h/' compat/win32/trace2_win32_process_info.c
    sed -i 's/ifdef DETECT_MSYS_TTY/if 0/' compat/winansi.c
    # These would load user32.dll, which doubles the cost of each start.
    sed -i 's/-fstack-protector-strong//' config.mak.uname
    sed -i -E 's/Msg(WaitForMultipleObjects)/\1/; s/, QS_ALLINPUT//; /(Peek|Translate|Dispatch)Message/d' compat/poll/poll.c
    make -s -j "$(nproc)" git.exe uname_S=MINGW uname_O=Msys uname_R=3 MSYSTEM=MINGW64 \
        CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar RC='x86_64-w64-mingw32-windres -O coff' \
        CFLAGS='-O0 -w' LDFLAGS='-static -s -Wl,--file-alignment=4096' \
        NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 USE_LIBPCRE= USE_NED_ALLOCATOR=
    for name in git git-upload-pack git-receive-pack; do
        ln git.exe "$1/mingw64/bin/$name.exe"
    done
    # `git init` copies these, and the tests write into them.
    mkdir -p "$1"/mingw64/share/git-core/templates/{hooks,info}
    cp templates/info--exclude "$1/mingw64/share/git-core/templates/info/exclude"
    rm -rf "$1/build"
)

install_wine() {
    mkdir -p "$1/home"
    in_wine wineboot --init
    # Rust's standard library imports this, and Wine 8 lacks it.
    x86_64-w64-mingw32-gcc -shared -o "$drive_c/windows/system32/bcryptprimitives.dll" .ci/cross/prng.c -ladvapi32
    cp -a "$tools/git" "$drive_c/git"
    # Only git looks in this folder.
    local helpers=$drive_c/git/mingw64/libexec/git-core
    mkdir -p "$helpers"
    x86_64-w64-mingw32-gcc -municode -Wall -Werror -o "$helpers/sh.exe" .ci/cross/sh.c
    wine_environment wineserver --wait
}

drive_c=$tools/wine/prefix/drive_c

# Runs a Unix command with nothing of this machine's environment, since afterrun reads secrets.
wine_environment() {
    env -i PATH=/usr/bin:/bin LANG=C.UTF-8 TZ=UTC USER=dev HOME="$tools/wine/home" WINEPREFIX="$tools/wine/prefix" \
        WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' \
        WINEPATH='C:\git\mingw64\bin' "$@"
}

in_wine() {
    wine_environment wine "$@"
}

# The processor cores that we may use.
mapfile -t cores < <(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status | tr , '\n' |
    awk -F- '{ for (core = $1; core <= $NF; core++) print core }')

# on_core CORE COMMAND...: a program starts with a thousand calls to its server, which take twice as long across cores.
# So each core has a server of its own, on the same C: drive.
on_core() {
    local prefix=$tools/wine/prefix
    [ "$1" = "${cores[0]}" ] || prefix+=-$1
    wine_environment WINEPREFIX="$prefix" taskset --cpu-list "$@"
}

start_servers() {
    local first=$tools/wine/prefix core
    for core in "${cores[@]:1}"; do
        mkdir -p "$first-$core"
        cp "$first"/{*.reg,.update-timestamp} "$first-$core"
        ln -sf "$first"/{dosdevices,drive_c} "$first-$core"
    done
    # Their services must not inherit a pipe of ours, which they would keep open.
    for core in "${cores[@]}"; do
        on_core "$core" wineserver --persistent
        on_core "$core" wine cmd /c exit
    done </dev/null >/dev/null 2>&1
}

stop_servers() {
    local core
    for core in "${cores[@]}"; do
        on_core "$core" wineserver --kill || true
    done
}

use_wine() {
    apt_install wine wine64 gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev make xz-utils
    once git
    once wine
}
