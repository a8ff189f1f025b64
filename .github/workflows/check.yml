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
