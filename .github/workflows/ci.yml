name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    container: rust:trixie
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  action:
    if: github.event_name == 'push'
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
