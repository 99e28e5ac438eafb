name: WebMCP audit
description: Check in a real browser that a preview offers its WebMCP tools, and that none of them broke.

inputs:
  url:
    description: The page to check. With `config` or `baseline`, the origin on which their pages are checked.
    required: true
  config:
    description: A config file, whose pages, scenarios, contracts and calls are run.
  site:
    description: The site to check, if the config or the baseline has several.
  baseline:
    description: A file from `auditor check --save-baseline`. A breaking change fails the step.
  force:
    description: Set to true to force WebMCP on, for a preview host that has no token.
    default: "false"
  junit:
    description: Where to write JUnit XML.
  args:
    description: More options for `auditor check`, separated by spaces, such as `--smoke --fail-on warning`.

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        # The job's later steps keep the Python that they had.
        update-environment: false

    - name: Install the auditor and a browser
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        VENV: ${{ runner.temp }}/webmcp-auditor
      run: |
        "$PYTHON" -m venv "$VENV"
        "$VENV/bin/pip" install --quiet --constraint requirements.lock .
        sh scripts/install.sh browser

    - name: Check the tools
      shell: bash
      # Inputs reach the script as variables, so that the shell never runs their text.
      env:
        AUDITOR: ${{ runner.temp }}/webmcp-auditor/bin/auditor
        INPUT_URL: ${{ inputs.url }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SITE: ${{ inputs.site }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FORCE: ${{ inputs.force }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/github_action.sh"
