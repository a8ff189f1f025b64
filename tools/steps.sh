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
passed=0 failed=0 skipped=0 failures=()
is_x86() { [[ $(uname -m) == x86_64 ]]; }

test_packages=("${build_packages[@]}" git libcmocka-dev cmake make libgsl-dev patchelf parallel time zstd locales
    python3-{pytest,pytest-xdist,scipy,pil,png,pip,mesonpy,matplotlib}
    python3-{venv,sklearn,pandas,dask,distributed})
# shellcheck disable=SC2034 # used by the scripts that source this
ci_packages=("${test_packages[@]}" clang clang-format clang-tidy libclang-rt-dev llvm jq qemu-user
    shellcheck black flake8 mypy libdnnl-dev libxnnpack-dev libpthreadpool-dev libopencv-imgproc-dev 'libhalide*-dev')

# Apart, since not every distribution can install these beside the native ones.
install_cross_packages() {
    step "packages: aarch64" install_missing gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
        lib{cmocka,sleef,hwloc,archive,jansson,csv}-dev:arm64 zlib1g-dev:arm64
}

# step NAME COMMAND...: counts as one test.
step() {
    local name=$1
    shift
    echo "== $name (${SECONDS}s)"
    if "$@"; then ((++passed)); else ((++failed)) && failures+=("$name") && return 1; fi
}

# suite NAME REPORT COMMAND...: counts as the tests in the JUnit report that it leaves.
suite() {
    local name=$1 report=$2 good bad unrun
    shift 2
    rm -f "$report"
    step "$name" "$@" && ((--passed))
    read -r good bad unrun < <($python tests/count_results.py "$report")
    ((passed += good, failed += bad > 0 ? bad - 1 : 0, skipped += unrun))
}

build() {
    local folder=$out/$1
    shift
    configure "$folder" -Dtests=enabled -Dtools=enabled "$@" || return
    ninja -C "$folder" >"$folder/ninja.log" || { grep -v '^\[' "$folder/ninja.log" && return 1; }
}

c_tests() {
    suite "C tests: $1" "$out/$1/meson-logs/testlog.junit.xml" \
        meson test -C "$out/$1" --no-rebuild --print-errorlogs
}

program_tests() {
    local name=$1
    shift
    CENN_BUILD=$out/$name suite "program tests: $name" "$out/$name/pytest.xml" \
        $python -m pytest -q -n "$(nproc)" --junitxml="$out/$name/pytest.xml" "$@"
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
    ((${#failures[@]} == 0)) || printf 'FAILED: %s\n' "${failures[@]}"
    echo "== done (${SECONDS}s)"
    echo "$passed passed, $failed failed$( ((skipped == 0)) || echo ", $skipped skipped")"
    ((failed == 0))
}
