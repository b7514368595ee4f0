# Passes a pull request only if the agent is shown to be no worse than its baseline.
# Copy this to .github/workflows/. docs/ci.md says what to set up.
name: holdfire gate

on:
  pull_request:
    # Add your agent's code and tools, if a change to them should be gated too.
    paths: [prompts/**, holdfire-cases/**, holdfire-baseline/**]

permissions:
  contents: read

concurrency:
  group: holdfire-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install holdfire
        env:
          HOLDFIRE_GIT_URL: ${{ vars.HOLDFIRE_GIT_URL }}
        run: pip install "holdfire[mcp] @ git+${HOLDFIRE_GIT_URL:?set this repository variable}"
      - name: Run against the baseline
        env:
          MODEL: ${{ vars.HOLDFIRE_MODEL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # Name the suites that the baseline was recorded on: core@1, your own cases and scenarios
        # in holdfire-cases, or both.
        run: >-
          holdfire run core@1 holdfire-cases --model "$MODEL" --system prompts/agent.md
          --baseline holdfire-baseline --out holdfire-run
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('holdfire-run/**/run.json') != '' }}
        # The summary says why the gate failed, and against which run.
        run: >-
          holdfire report holdfire-run --markdown "$GITHUB_STEP_SUMMARY"
          --html holdfire-run/report.html --junit holdfire-run/junit.xml
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: holdfire-run
          path: holdfire-run
