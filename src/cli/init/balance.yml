# The balance gate, written by `affix-sim init --ci github`. It runs on each pull request and each night.
name: Balance

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: balance-${{ github.ref }}

env:
  # The pinned release: its version, the URL of its x86_64 Linux archive, and that archive's SHA-256.
  # To upgrade, change all three.
  AFFIX_SIM_VERSION: @VERSION@
  AFFIX_SIM_ARCHIVE_URL: @ARCHIVE_URL@
  AFFIX_SIM_ARCHIVE_SHA256: @ARCHIVE_SHA256@
  SCENARIO_DIRECTORY: @SCENARIO_DIRECTORY@
  # A branch, unlike a cache or an artifact, never expires.
  HISTORY_BRANCH: balance-history

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7

      - name: Install affix-sim
        run: |
          if [ -z "$AFFIX_SIM_ARCHIVE_URL" ] || [ -z "$AFFIX_SIM_ARCHIVE_SHA256" ]; then
            echo "::error::Set AFFIX_SIM_ARCHIVE_URL and AFFIX_SIM_ARCHIVE_SHA256 in .github/workflows/balance.yml."
            exit 1
          fi
          mkdir -p "$RUNNER_TEMP/affix-sim"
          cd "$RUNNER_TEMP/affix-sim"
          curl --fail --silent --show-error --location --retry 3 --output archive --url "$AFFIX_SIM_ARCHIVE_URL"
          echo "$AFFIX_SIM_ARCHIVE_SHA256  archive" | sha256sum --check --strict
          tar --extract --file archive --strip-components 1
          installed=$(./affix-sim --version)
          if [ "$installed" != "affix-sim $AFFIX_SIM_VERSION" ]; then
            echo "::error::The archive holds $installed, but AFFIX_SIM_VERSION is $AFFIX_SIM_VERSION."
            exit 1
          fi
          echo "$PWD" >> "$GITHUB_PATH"

      - name: Fetch the history
        run: |
          branch=$(git ls-remote origin "refs/heads/$HISTORY_BRANCH")
          if [ -n "$branch" ]; then
            git fetch --depth 1 origin "refs/heads/$HISTORY_BRANCH"
            git show FETCH_HEAD:history.jsonl > history.jsonl
          fi

      # Add --all-variants here, and to `check --update`, to gate each scenario's variants too.
      - name: Check the balance
        run: affix-sim check --seed "$GITHUB_RUN_NUMBER" --history history.jsonl -- "$SCENARIO_DIRECTORY"

      - name: Add the verdict to the job summary
        if: ${{ !cancelled() }}
        run: |
          if [ ! -f reports/check/comment.md ]; then
            mkdir -p reports/check
            printf '## Balance check\n\n**ERROR.** The check did not finish; see the log.\n' > reports/check/comment.md
          fi
          cat reports/check/comment.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: balance-report
          overwrite: true
          path: |
            reports/check
            history.jsonl

  # A pull request from a fork has a read-only token, so its verdict is in the job summary only.
  comment:
    needs: check
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: balance-report

      - name: Create or update the comment
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
          FILTER: '.[] | select(.user.type == "Bot" and (.body | startswith("## Balance check"))) | .id'
        run: |
          run_url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          printf '\n[The log and the full report](%s)\n' "$run_url" >> reports/check/comment.md
          comment_id=$(gh api --paginate "$ISSUES/$NUMBER/comments" --jq "$FILTER" | tail -n 1)
          if [ -n "$comment_id" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/$comment_id" --field body=@reports/check/comment.md
          else
            gh api --silent "$ISSUES/$NUMBER/comments" --field body=@reports/check/comment.md
          fi

  history:
    needs: check
    if: ${{ !cancelled() && github.event_name != 'pull_request' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7

      - uses: actions/download-artifact@v8
        with:
          name: balance-report

      # The merge keeps any records that another run pushed since this one fetched the history.
      - name: Commit the history to its branch
        if: ${{ hashFiles('history.jsonl') != '' }}
        run: |
          parent=()
          branch=$(git ls-remote origin "refs/heads/$HISTORY_BRANCH")
          if [ -n "$branch" ]; then
            git fetch --depth 1 origin "refs/heads/$HISTORY_BRANCH"
            git show FETCH_HEAD:history.jsonl > "$RUNNER_TEMP/pushed.jsonl"
            awk '!seen[$0]++' "$RUNNER_TEMP/pushed.jsonl" history.jsonl > "$RUNNER_TEMP/merged.jsonl"
            mv "$RUNNER_TEMP/merged.jsonl" history.jsonl
            parent=(-p FETCH_HEAD)
          fi
          tree=$(printf '100644 blob %s\thistory.jsonl\n' "$(git hash-object -w history.jsonl)" | git mktree)
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          commit=$(git commit-tree "${parent[@]}" -m "Record the balance at $GITHUB_SHA" "$tree")
          git push origin "$commit:refs/heads/$HISTORY_BRANCH"
