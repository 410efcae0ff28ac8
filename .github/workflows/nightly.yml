# The gate on the shipped scenarios, with the binary built from this commit.
# A team's repository gets its workflow from `affix-sim init --ci github` instead.
name: Nightly balance

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: nightly

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      HISTORY_BRANCH: balance-history
    steps:
      - uses: actions/checkout@v7
      - run: rustup update --no-self-update stable
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --release

      - name: Check out the history's branch
        id: history
        run: |
          branch=$(git ls-remote origin "refs/heads/$HISTORY_BRANCH")
          if [ -n "$branch" ]; then
            git fetch --depth 1 origin "$HISTORY_BRANCH:$HISTORY_BRANCH"
            git worktree add history "$HISTORY_BRANCH"
          else
            git worktree add --orphan -b "$HISTORY_BRANCH" history
          fi

      # Any exit status but 0 fails this step. The later steps still run.
      - name: Check the balance
        run: target/release/affix-sim check scenarios --seed "$GITHUB_RUN_NUMBER" --history history/history.jsonl

      - name: Add the verdict to the job summary
        if: ${{ !cancelled() && hashFiles('reports/check/comment.md') != '' }}
        run: cat reports/check/comment.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: balance-report
          path: reports/check

      - name: Push the history
        if: ${{ !cancelled() && steps.history.outcome == 'success' }}
        working-directory: history
        run: |
          git add history.jsonl
          git -c user.name="github-actions[bot]" -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --allow-empty --message "Record the balance at $GITHUB_SHA"
          git push origin "$HISTORY_BRANCH"
