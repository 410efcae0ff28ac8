# A tag `vVERSION` publishes archives and installers for Linux, macOS and Windows. See dist-workspace.toml.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest runner image, so that the binary needs the oldest glibc.
          - { target: x86_64-unknown-linux-gnu, os: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, os: ubuntu-22.04-arm }
          - { target: aarch64-apple-darwin, os: macos-15 }
          - { target: x86_64-apple-darwin, os: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, os: windows-2022 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/set-up-dist

      - name: Build the archive
        run: |
          dist build --tag "$GITHUB_REF_NAME" --artifacts local --target "$TARGET" --output-format json > manifest.json
          mv manifest.json "target/distrib/$TARGET-dist-manifest.json"

      - name: Check the committed baselines with the archive's binary
        run: |
          if [ "$RUNNER_OS" = Windows ]; then
            7z x "target/distrib/affix-sim-$TARGET.zip" "-oaffix-sim-$TARGET"
          else
            tar --extract --file "target/distrib/affix-sim-$TARGET.tar.xz"
          fi
          "affix-sim-$TARGET/affix-sim" check scenarios

      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.target }}
          if-no-files-found: error
          path: |
            target/distrib/affix-sim-${{ matrix.target }}.*
            target/distrib/${{ matrix.target }}-dist-manifest.json

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/set-up-dist

      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          path: target/distrib
          merge-multiple: true

      # dist reads each archive's checksum from the manifests, and writes it into the installers.
      - name: Build the installers
        run: dist build --tag "$GITHUB_REF_NAME" --artifacts global

      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        working-directory: target/distrib
        run: |
          url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          archive=affix-sim-x86_64-unknown-linux-gnu.tar.xz
          cat > notes.md <<EOF
          Install on Linux or macOS:

              curl -LsSf $url/affix-sim-installer.sh | sh

          Install on Windows:

              powershell -ExecutionPolicy Bypass -c "irm $url/affix-sim-installer.ps1 | iex"

          Set up the balance gate in a repository, pinned to this release:

              affix-sim init --ci github --archive-url $url/$archive --archive-sha256 $(sha256sum "$archive" | cut -d ' ' -f 1)
          EOF
          gh release create "$GITHUB_REF_NAME" --verify-tag --title "affix-sim $GITHUB_REF_NAME" --notes-file notes.md \
            ./*.tar.xz ./*.zip ./*.sha256 affix-sim-installer.*
