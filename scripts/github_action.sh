#!/bin/bash
# Runs `auditor check` with the inputs of action.yml, and adds its report to the job's summary.
set -eo pipefail

# GitHub does not enforce `required`, and an earlier step that failed to deploy gives an empty URL.
if [ -z "$INPUT_URL" ]; then
    echo "::error::The input url is empty. Give it the address of the preview." >&2
    exit 2
fi

arguments=(--markdown)
if [ -n "$INPUT_CONFIG$INPUT_BASELINE" ]; then arguments+=(--base-url); fi
arguments+=("$INPUT_URL")
if [ -n "$INPUT_CONFIG" ]; then arguments+=(--config "$INPUT_CONFIG"); fi
if [ -n "$INPUT_SITE" ]; then arguments+=(--site "$INPUT_SITE"); fi
if [ -n "$INPUT_BASELINE" ]; then arguments+=(--baseline "$INPUT_BASELINE"); fi
if [ -n "$INPUT_JUNIT" ]; then arguments+=(--junit "$INPUT_JUNIT"); fi
case "$INPUT_FORCE" in
true | True | TRUE) arguments+=(--force) ;;
false | False | FALSE | "") ;;
*)
    echo "::error::The input force must be true or false." >&2
    exit 2
    ;;
esac
read -ra more <<<"${INPUT_ARGS//$'\n'/ }"

"$AUDITOR" check "${arguments[@]}" "${more[@]}" | tee -a "$GITHUB_STEP_SUMMARY"
