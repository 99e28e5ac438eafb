# For a site's own repository, as .github/workflows/webmcp.yaml. A pull request fails if a tool broke on its preview.
# Replace OWNER and COMMIT with your copy of webmcp-auditor, and deploy-preview.sh with what deploys your preview.
# Save the baseline, and again after each intended change, and commit it:
#   auditor check --config webmcp.toml --save-baseline webmcp-baseline.json
name: WebMCP

on: pull_request

permissions:
  contents: read

concurrency:
  group: webmcp-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tools:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5

      - name: Deploy the preview, with a script that prints its URL once it is up
        id: preview
        run: |
          url=$(./deploy-preview.sh)
          echo "url=$url" >> "$GITHUB_OUTPUT"

      - uses: OWNER/webmcp-auditor@COMMIT
        with:
          url: ${{ steps.preview.outputs.url }}
          config: webmcp.toml
          baseline: webmcp-baseline.json
          # Leave this out if the preview host has a token.
          force: true
