name: CI

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    # Debian 13 has no clickhouse-server.
    container: rust:bookworm
    steps:
      - uses: actions/checkout@v4
      # For a newer git and Node.js than Debian 12 has.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: .ci/run

  # `checks` runs them on Linux.
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      # On Windows this puts Git's sh on PATH, with which many tests set their scene.
      - shell: bash
        run: cargo test --locked --no-fail-fast

  action:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      checks: read
      statuses: read
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: cargo install --locked --path . && afterrun receipt -o "$RUNNER_TEMP/receipt.json"
      - uses: ./
        with:
          receipt: ${{ runner.temp }}/receipt.json
          artifacts: README.md
