name: Set up dist
description: Installs the version of dist that dist-workspace.toml names, and sets the URL that installers download from.

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        rustup update --no-self-update stable
        version=$(sed -n 's/^cargo-dist-version = "\([^"]*\)".*/\1/p' dist-workspace.toml)
        cargo install --locked cargo-dist --version "$version"

    # The manifest names no repository, so that a fork or a mirror releases from its own URL.
    - shell: bash
      run: |
        awk -v url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
          '{ print } /^\[package\]/ { print "repository = \"" url "\"" }' Cargo.toml > "$RUNNER_TEMP/Cargo.toml"
        mv "$RUNNER_TEMP/Cargo.toml" Cargo.toml
