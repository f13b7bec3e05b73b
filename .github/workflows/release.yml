name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/release/afterrun${{ contains(matrix.target, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools && echo CC=musl-gcc >> "$GITHUB_ENV"
      # A new Windows lacks Visual C++'s runtime.
      - if: runner.os == 'Windows'
        run: echo 'RUSTFLAGS=-C target-feature=+crt-static' >> "$GITHUB_ENV"
      - run: rustup target add "$TARGET"
      - run: cargo build --locked --release --target "$TARGET"
      - name: Check the version, and run the main job
        run: |
          [ "$("$PROGRAM" --version)" = "afterrun ${GITHUB_REF_NAME#v}" ]
          "$PROGRAM" demo
      - name: Install it in each way
        if: runner.os == 'Linux'
        run: .ci/packages "$PROGRAM"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: ${{ env.PROGRAM }}

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - name: Check that the README, which the packages carry, tells how to install them
        run: "! grep 'Nothing is published yet' README.md"
      - uses: actions/download-artifact@v4
        with:
          path: programs
      - name: Pack the programs
        run: |
          programs=()
          for program in programs/*/*; do programs+=("$(basename "${program%/*}")=$program"); done
          packaging/build.py --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" dist "${programs[@]}"
      - run: gh release create "$GITHUB_REF_NAME" --draft -- dist/*
        env:
          GH_TOKEN: ${{ github.token }}
