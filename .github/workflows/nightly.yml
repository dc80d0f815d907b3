# Tells us of a vendor's change before users do. It only reports: dsip.json is its contract.
name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  improve:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - name: Take the newest release of each agent
        working-directory: evals
        run: jq -r '.dependencies | keys[] + "@latest"' package.json | xargs npm install --save-exact --no-audit --no-fund
      - run: npm run improve -- --repeat 3
      - name: Show the report
        if: ${{ !cancelled() && hashFiles('evals/results/report.md') != '' }}
        run: cat evals/results/report.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: evals/results
