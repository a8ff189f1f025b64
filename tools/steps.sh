# shellcheck shell=bash
# What check, audit and .ci/run share: packages, builds in $out, and the count of what passed.

[[ -z ${CENN_TEST_DATA-} ]] || CENN_TEST_DATA=$(realpath "$CENN_TEST_DATA")
cd "$(dirname "$0")/.." || exit
# shellcheck source=tools/packages.sh
source tools/packages.sh
unset CENN_ISA
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:exitcode=99 ASAN_OPTIONS=exitcode=99

python=/usr/bin/python3 # Debian's modules belong to it, whatever is first on PATH
out=$PWD/build/$(basename "$0")
is_x86() { [[ $(uname -m) == x86_64 ]]; }

# Results go into a file, a line for each step, so that steps may run in the background.
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
record() { echo "$*" >>"$scratch/results"; } # PASSED FAILED SKIPPED NAME

# shellcheck disable=SC2034 # used by the scripts that source this
{
    test_packages=("${build_packages[@]}" git libcmocka-dev cmake make libgsl-dev patchelf parallel time zstd locales
        python3-{pytest,pytest-xdist,scipy,pil,png,tifffile,pip,mesonpy,matplotlib}
        python3-{venv,sklearn,pandas,dask,distributed})
    clang_packages=(clang libclang-rt-dev llvm)
    peer_packages=(clang libdnnl-dev libxnnpack-dev libpthreadpool-dev libopencv-imgproc-dev 'libhalide*-dev')
    windows_packages=(gcc-mingw-w64-x86-64-win32 wine wine64 clang lld)
    arm_packages=(qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        lib{cmocka,sleef,hwloc,archive,jansson,csv,zstd}-dev:arm64 zlib1g-dev:arm64)
}

# step NAME COMMAND...: counts as one test.
step() {
    local name=$1
    shift
    echo "== $name (${SECONDS}s)"
    if "$@"; then record 1 0 0 "$name"; else record 0 1 0 "$name" && return 1; fi
}

# skip NAME REASON
skip() {
    echo "== $1: SKIPPED, $2"
    record 0 0 1 "$1"
}

# suite NAME REPORT COMMAND...: counts as the tests in the JUnit report that it leaves.
suite() {
    local name=$1 report=$2 status=0 good bad unrun
    shift 2
    rm -f "$report"
    echo "== $name (${SECONDS}s)"
    "$@" || status=1
    read -r good bad unrun < <($python tests/count_results.py "$report") || status=1
    record "${good:-0}" "$((bad > status ? bad : status))" "${unrun:-0}" "$name"
}

build() {
    local folder=$out/$1
    shift
    configure "$folder" -Dtests=enabled -Dtools=enabled "$@" || return
    ninja -C "$folder" >"$folder/ninja.log" || { grep -v '^\[' "$folder/ninja.log" && return 1; }
}

# shellcheck disable=SC2120 # the options for meson are optional
build_release() {
    CC=gcc CXX=g++ step "build: release" build release -D{bench,sleef,hwloc,images,python}=enabled "$@"
}

c_tests() {
    suite "C tests: $1" "$out/$1/meson-logs/testlog.junit.xml" \
        meson test -C "$out/$1" --no-rebuild --print-errorlogs
}

program_tests() {
    local name=$1 report=$scratch/pytest-$BASHPID.xml
    shift
    CENN_BUILD=$out/$name suite "program tests: $name" "$report" \
        $python -m pytest -q -n "$(nproc)" --junitxml="$report" "$@"
}

# with_wine COMMAND...: Wine gets a home of its own, and neither opens a debugger nor offers to
# download anything. Its server stays up meanwhile, or every program would wait for it to start.
with_wine() {
    export WINEPREFIX=$out/wine WINEDEBUG=-all WINEDLLOVERRIDES='winedbg.exe,mscoree,mshtml='
    mkdir -p "$WINEPREFIX"
    step "start: Wine" start_wine && "$@"
    wineserver --kill
}

start_wine() {
    { wineserver --persistent=600 && wineboot --init; } >"$out/wine.log" 2>&1 || { cat "$out/wine.log" && return 1; }
}

# windows_c_tests NAME [MESON OPTIONS]: builds for Windows, and runs the C tests under Wine.
windows_c_tests() {
    local variants
    variants=$(native_variants)
    step "build: $1" build "$1" --cross-file tests/cross/windows.ini -Dwerror=true -Dtools=disabled "${@:2}" &&
        CENN_TEST_VARIANTS=${variants/ avx512-standin/} c_tests "$1"
}

# This is a test of the port, so the kernels are the compact ones. tools/audit has the fast ones.
check_windows() {
    CENN_TEST_ROUNDS=100 windows_c_tests windows -Doptimization=1 -Dc_args=-DCENN_COMPACT_KERNELS &&
        CENN_WINDOWS_BUILD=$out/windows program_tests release -m windows tests/packaging
}

# From the kernel's word, not cenn's, so that broken detection cannot excuse a variant.
native_variants() {
    local flags
    flags=" $(grep -m 1 -E '^(flags|Features)' /proc/cpuinfo) "
    echo -n scalar
    [[ $flags != *" asimd "* ]] || echo -n " neon avx512-standin"
    [[ $flags != *" avx2 "* ]] || echo -n " avx2 avx512-standin"
    [[ $flags != *" avx512dq "* ]] || echo -n " avx512"
    [[ $flags != *" asimddp "* ]] || echo -n " neon-sdot"
    [[ $flags != *" avx_vnni "* ]] || echo -n " avx2-vnni"
    [[ $flags != *" avx512_vnni "* ]] || echo -n " avx512-vnni"
    echo -n " avx2-vnni-standin avx512-vnni-standin"
}

# Ends with the status of the whole.
summarise() {
    local passed=0 failed=0 skipped=0 good bad unrun name
    while read -r good bad unrun name; do
        ((passed += good, failed += bad, skipped += unrun))
        ((bad == 0)) || echo "FAILED: $name"
    done <"$scratch/results"
    echo "== done (${SECONDS}s)"
    echo "$passed passed, $failed failed$( ((skipped == 0)) || echo ", $skipped skipped")"
    ((passed > 0 && failed == 0))
}
