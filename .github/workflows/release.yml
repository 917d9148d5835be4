name: Build, test and publish a release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, name: linux-aarch64 }
          - { runner: macos-latest, name: macos-aarch64 }
          - { runner: windows-latest, name: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - name: Test the numerical crates
        run: cargo test --locked -p hooke-simd -p hooke-ode -p hooke-expr -p hooke-models -p hooke
      - name: Build and try the binary
        env:
          BINARY: hooke${{ matrix.suffix }}
          ARCHIVE: dist/hooke-${{ matrix.name }}.tar.gz
        run: |
          cargo build --release --locked
          cp "target/release/$BINARY" .
          "./$BINARY" run double-pendulum -o out.csv --checkpoint saved --resume
          "./$BINARY" run double-pendulum -o out.csv --checkpoint saved --resume
          mkdir dist
          tar -czf "$ARCHIVE" "$BINARY" README.md LICENSE-APACHE LICENSE-MIT
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --out dist --target-dir target/wheel
      - name: Test the wheel
        run: .ci/python dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --notes "CHANGELOG.md lists the changes."
