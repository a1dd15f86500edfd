#!/usr/bin/env bash
# Installs what the scripts need and this machine lacks, and says so.
# Source it for its `need_*` functions, or run it to get everything.

say() { printf '\n==> %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 2
}

has() { command -v "$1" >/dev/null; }

# Debian and Ubuntu add the version to the names of LLVM's programs.
has_llvm() { has "$1" || compgen -c "$1-" | grep -Ex "$1-[0-9]+" >/dev/null; }

# rustup waits for ever when it cannot reach its servers.
rustup_add() {
    has rustup || return 1
    if has timeout; then
        timeout 120 rustup component add "$1"
    else
        rustup component add "$1"
    fi
}

as_root() {
    if [[ $EUID -eq 0 ]]; then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        die "this needs root and there is no sudo. Have this run, then try again: $*"
    fi
}

apt_update() {
    has apt-get || die "missing: $*. Install with your package manager, then try again."
    if [[ -z ${apt_is_updated:-} ]]; then
        say "Updating the package lists, to install $*"
        as_root apt-get update -qq
        apt_is_updated=yes
    fi
}

apt_install() {
    apt_update "$@"
    say "Installing $*"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

need_cargo() { has cargo || die "Rust is not installed. See https://rustup.rs"; }

# With the standard library's source, firmware builds without any rustup target.
need_rust_src() {
    need_cargo
    local rustlib version prefix
    rustlib=$(rustc --print sysroot)/lib/rustlib
    [[ -f $rustlib/src/rust/library/Cargo.toml ]] && return
    version=$(rustc --version | cut -d' ' -f2)
    say "Installing rust-src $version"
    if has micromamba; then
        prefix=$(mktemp -d)
        if micromamba create -q -y -p "$prefix/env" -c conda-forge --no-deps "rust-src=$version"; then
            local copy=(cp -RL "$prefix/env/lib/rustlib/src" "$rustlib/")
            if [[ -w $rustlib ]]; then "${copy[@]}"; else as_root "${copy[@]}"; fi
        fi
        rm -rf "$prefix"
    fi
    [[ -f $rustlib/src/rust/library/Cargo.toml ]] || rustup_add rust-src ||
        die "could not install rust-src. Run \`rustup component add rust-src\`, then try again."
}

need_linters() {
    need_cargo
    local tool
    for tool in fmt clippy; do
        cargo "$tool" --version >/dev/null 2>&1 && continue
        say "Installing cargo $tool"
        rustup_add "${tool/fmt/rustfmt}" || die "could not install \`cargo $tool\`."
    done
    has shellcheck || apt_install shellcheck
}

need_qemu() { has qemu-system-arm || apt_install qemu-system-arm; }

need_chromium() {
    [[ -n ${CHROMIUM:-} ]] || has chromium || has chromium-browser || has google-chrome ||
        apt_install chromium
}

need_arm_gcc() {
    # GCC answers with the bare name when it has no such library.
    has arm-none-eabi-gcc && [[ -f $(arm-none-eabi-gcc -print-file-name=libsupc++_nano.a) ]] && return
    apt_install gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib
}

# The tools should be as new as rustc's own LLVM, so that they can read all that it emits.
need_llvm() {
    need_cargo
    local version bundled missing=()
    version=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
    bundled=$(rustc --print target-libdir)/../bin/llvm-objdump
    has_llvm clang && has_llvm ld.lld || missing+=(clang lld)
    [[ -x $bundled ]] || has "llvm-objdump-$version" || missing+=(llvm)
    [[ ${#missing[@]} -eq 0 ]] && return
    # Any version will do where the system does not offer that one.
    [[ ${missing[*]} == llvm ]] && has_llvm llvm-objdump && ! apt_offers "llvm-$version" && return
    apt_update "${missing[@]}"
    if apt_offers "llvm-$version"; then
        apt_install "${missing[@]/%/-$version}"
    else
        apt_install "${missing[@]}"
    fi
}

apt_offers() { has apt-cache && [[ -n $(apt-cache madison "$1") ]]; }

need_everything() {
    need_rust_src
    need_linters
    need_qemu
    need_arm_gcc
    need_llvm
    need_chromium
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    set -euo pipefail
    need_everything
fi
