name: Large run

on:
  workflow_dispatch:
    inputs:
      scenario:
        description: The scenario's file
        default: scenarios/mech.toml
      fights:
        description: The total number of fights
        default: 1e9

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: rustup update --no-self-update stable
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --release
      - uses: actions/upload-artifact@v7
        with:
          name: binary
          path: target/release/affix-sim

  simulate:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: binary
      - name: Simulate one shard
        env:
          SCENARIO: ${{ inputs.scenario }}
          FIGHTS: ${{ inputs.fights }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          chmod +x affix-sim
          ./affix-sim run --fights "$FIGHTS" --shard "$SHARD" --no-rows --out shard -- "$SCENARIO"
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  merge:
    needs: simulate
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
      - name: Merge the shards
        run: |
          chmod +x binary/affix-sim
          binary/affix-sim merge shard-* --out merged
          cat merged/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        with:
          name: report
          path: merged
