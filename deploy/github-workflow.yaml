# For a site's own repository, as .github/workflows/deploy.yaml. It deploys only if no tool broke on the preview.
# Save the baseline, and again after each intended change, and commit it:
#   auditor check https://shop.example --save-baseline webmcp-baseline.json
# Set the repository variables PREVIEW_URL, and AUDITOR_SOURCE: a git+https:// URL of webmcp-auditor, with a commit.
name: Deploy

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  webmcp:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the auditor and its browser
        env:
          AUDITOR_SOURCE: ${{ vars.AUDITOR_SOURCE }}
        run: |
          pip install "$AUDITOR_SOURCE"
          playwright install --with-deps --only-shell chromium
      - name: Compare the preview's tools with the baseline
        env:
          PREVIEW_URL: ${{ vars.PREVIEW_URL }}
        # Naming the shell turns pipefail on. Leave --force out if the preview host has a token.
        shell: bash
        run: auditor check "$PREVIEW_URL" --force --baseline webmcp-baseline.json --markdown | tee -a "$GITHUB_STEP_SUMMARY"

  deploy:
    needs: webmcp
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Deploy, with the site's own script
        run: ./deploy.sh
