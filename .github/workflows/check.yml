name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The formatters' versions, and the packages for the cross build, are those of Debian 12.
    container:
      image: debian:12
      # ThreadSanitizer needs fixed addresses, which the default profile forbids.
      options: --security-opt seccomp=unconfined
    timeout-minutes: 30
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates curl git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # The tests of any other public data set are skipped, and say so.
      - name: Download the USPS digits
        run: >-
          curl --fail --location --create-dirs --output-dir /tmp/data/usps --remote-name-all
          'https://hastie.su.domains/ElemStatLearn/datasets/zip.{train,test}.gz'
      - run: .ci/run
        env:
          CENN_TEST_DATA: /tmp/data

  # The library alone, and its C tests.
  macos:
    runs-on: macos-14
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: brew install meson pkgconf cmocka hwloc
      - run: meson setup build -Dauto_features=disabled -Dtests=enabled -Dhwloc=enabled
      - run: meson test -C build --print-errorlogs
        env:
          CENN_TEST_VARIANTS: scalar neon
      - run: cmake -B build-cmake -G Ninja -DCENN_SLEEF=OFF -DCENN_HWLOC=OFF && cmake --build build-cmake
      - run: cc -Iinclude docs/examples/correlate.c build-cmake/libcenn.a && ./a.out

  windows:
    strategy:
      fail-fast: false
      matrix:
        environment: [ucrt64, clang64]
    runs-on: windows-2022
    timeout-minutes: 30
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: ${{ matrix.environment }}
          pacboy: cc:p cmake:p meson:p
      - run: meson setup build -Dauto_features=disabled -Dtests=enabled
      - run: meson test -C build --print-errorlogs
        env:
          CENN_TEST_VARIANTS: scalar avx2
      - run: cmake -B build-cmake -G Ninja -DBUILD_SHARED_LIBS=ON && cmake --build build-cmake
      - uses: ilammy/msvc-dev-cmd@v1
      - name: Call the DLL from MSVC
        shell: cmd
        working-directory: build-cmake
        run: cl /W4 /I..\include ..\docs\examples\correlate.c /link libcenn.dll.a && correlate.exe
