# shellcheck shell=bash
# What quickstart and check need from apt, and how they get it.

# Without dpkg-dev, meson installs into lib64, where Debian looks for nothing.
# shellcheck disable=SC2034 # used by the scripts that source this
build_packages=(gcc g++ meson ninja-build pkg-config libsleef-dev libhwloc-dev dpkg-dev
    libarchive-dev libjansson-dev zlib1g-dev libzstd-dev libcsv-dev libspng-dev libturbojpeg0-dev
    libtiff-dev libbenchmark-dev python3-dev python3-numpy)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    local name=$1
    [[ $name == *:* ]] || name+=" $name:$(dpkg --print-architecture)"
    local candidate
    for candidate in $name; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$candidate" 2>/dev/null) == installed ]] && return
    done
    return 1
}

are_installed() {
    local package
    for package; do is_installed "$package" || return; done
}

# Several of these may run at once, and then take turns by locking this file.
install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "There is no apt, so assuming the equivalents of: $*" >&2
        return
    fi
    are_installed "$@" || { flock 9 && install_now "$@" 9<&-; } 9<tools/packages.sh
}

install_now() {
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}"
    [[ ${missing[*]} != *:arm64* ]] || as_root dpkg --add-architecture arm64
    as_root apt-get update -qq || echo "Some package lists are out of date; trying anyway." >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 \
        install -qq --no-install-recommends --no-remove "${missing[@]}" >/dev/null
}

# configure FOLDER [MESON OPTIONS]: sets a build up, or brings one that exists into line.
configure() {
    local folder=$1 again=()
    shift
    [[ ! -f $folder/build.ninja ]] || again=(--reconfigure)
    mkdir -p "$folder"
    meson setup "${again[@]}" "$folder" "$@" >"$folder/setup.log" || {
        cat "$folder/setup.log" >&2
        return 1
    }
}
