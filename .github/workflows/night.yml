name: night

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long to fuzz. A hosted runner ends a job after six hours.
        default: 4h

permissions:
  contents: read

concurrency: night

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 350
    env:
      CCACHE_DIR: /tmp/cache/ccache
      TIME: ${{ inputs.time || '4h' }}
    steps:
      - name: Install what the checkout and the cache need
        run: apt-get update -qq && apt-get install -qq -y git ca-certificates zstd
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache/restore@v4
        with:
          path: /tmp/cache
          key: build-${{ github.sha }}
          restore-keys: build-
      - uses: actions/cache/restore@v4
        with:
          path: night/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - name: Fuzz
        run: ci/overnight --time "$TIME" --out night || [ $? = 1 ]
      - name: Fail on a finding that is not known
        run: build/bin/tilesmith triage night --strict
      - name: Keep the findings
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: findings
          path: |
            night/findings/
            night/unreduced/
            night/format
            night/report.*
      - name: Minimize the corpus
        if: ${{ !cancelled() }}
        run: build/bin/tilesmith corpus night -o night
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: night/corpus
          key: corpus-${{ github.run_id }}
