name: push

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: push-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    env:
      CCACHE_DIR: /tmp/cache/ccache
      XDG_CACHE_HOME: /tmp/cache
    steps:
      - name: Install what the checkout and the cache need
        run: apt-get update -qq && apt-get install -qq -y git ca-certificates zstd
      - uses: actions/checkout@v4
        with:
          fetch-depth: 20
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache@v4
        with:
          path: /tmp/cache
          key: build-${{ github.sha }}
          restore-keys: build-
      - run: .ci/run
      - name: Fuzz for five minutes
        run: ci/fuzz --time 5m || [ $? = 1 ]
      - name: Fail on a finding that is not known
        run: build/bin/tilesmith triage fuzz-out --strict
      - name: Keep the findings
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: findings
          if-no-files-found: ignore
          path: |
            build/tests/failures/
            fuzz-out/findings/
            fuzz-out/unreduced/
            fuzz-out/format
            fuzz-out/report.*
