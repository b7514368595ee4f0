# Asks the same frozen cases every week, and fails when the latest run has regressed.
# Copy this to .github/workflows/. docs/ci.md says what to set up.
name: holdfire drift

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: write

concurrency: holdfire-drift

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      # The runs live on a branch: a cache that is unused for seven days is evicted.
      - uses: actions/checkout@v6
        with:
          ref: holdfire-history
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install holdfire
        env:
          HOLDFIRE_GIT_URL: ${{ vars.HOLDFIRE_GIT_URL }}
        run: pip install "git+${HOLDFIRE_GIT_URL:?set this repository variable}"
      - name: Run the frozen suite
        env:
          MODEL: ${{ vars.HOLDFIRE_MODEL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # Exit 3 is an outage: the run is kept, and drift marks it as incomplete.
        run: holdfire run core@1 --model "$MODEL" --out "runs/$GITHUB_RUN_ID" || [ $? -eq 3 ]
      - name: Keep the run
        run: |
          git add runs
          git diff --cached --quiet || git -c user.name="github-actions[bot]" \
            -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit -m "Add run $GITHUB_RUN_ID"
          git push
      - name: Write the job summary
        run: holdfire report runs --markdown "$GITHUB_STEP_SUMMARY" --html report.html
      - uses: actions/upload-artifact@v6
        with:
          name: holdfire-report
          path: report.html
      - name: Look for drift
        run: |
          holdfire drift runs || status=$?
          if [ "${status:-0}" -eq 3 ]; then
            echo "::warning::The latest run is incomplete, so it was not judged."
          else
            exit "${status:-0}"
          fi
