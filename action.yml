name: mcp-migrate scan
description: Reports what keeps an MCP server from serving revision 2026-07-28, as annotations on the pull request.
branding:
  icon: check-circle
  color: blue

inputs:
  paths:
    description: Files or folders to scan, one per line.
    default: .
  working-directory:
    description: The folder that the other inputs start from.
    default: .
  fail-on:
    description: The lowest severity that fails the step. One of error, warning, note and never.
  legacy:
    description: What becomes of 2025 clients. One of auto, keep and drop.
  baseline:
    description: A file of known findings that do not fail the step.
  config:
    description: The configuration file. The default is the nearest mcp-migrate.json.
  sarif-file:
    description: Where to write a SARIF report as well.

outputs:
  verdict:
    description: The worst verdict of any package. One of blocked, partial, migrates, unknown and ready, or none without a server.
    value: ${{ steps.scan.outputs.verdict }}
  passed:
    description: Whether the gate passed, as true or false.
    value: ${{ steps.scan.outputs.passed }}
  errors:
    description: The number of errors.
    value: ${{ steps.scan.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.scan.outputs.warnings }}
  notes:
    description: The number of notes.
    value: ${{ steps.scan.outputs.notes }}
  fixable:
    description: The number of findings that apply fixes.
    value: ${{ steps.scan.outputs.fixable }}

runs:
  using: composite
  steps:
    - name: Build mcp-migrate
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
        npm run --silent build

    - name: Scan
      id: scan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs go through the environment, so that the shell never reads them as code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_LEGACY: ${{ inputs.legacy }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        paths=()
        while IFS= read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "${INPUT_PATHS:-.}"

        reports="$(mktemp -d)"
        status=0
        node "$GITHUB_ACTION_PATH/bin/mcp-migrate.js" scan --format=github \
          "--also=markdown=$reports/summary.md" "--also=json=$reports/report.json" \
          ${INPUT_SARIF_FILE:+"--also=sarif=$INPUT_SARIF_FILE"} \
          ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"} \
          ${INPUT_LEGACY:+"--legacy=$INPUT_LEGACY"} \
          ${INPUT_BASELINE:+"--baseline=$INPUT_BASELINE"} \
          ${INPUT_CONFIG:+"--config=$INPUT_CONFIG"} \
          -- "${paths[@]}" || status=$?

        if [ "$status" -le 1 ]; then
          cat "$reports/summary.md" >> "$GITHUB_STEP_SUMMARY"
          node "$GITHUB_ACTION_PATH/scripts/action-outputs.js" "$reports/report.json" >> "$GITHUB_OUTPUT"
        fi
        rm -r "$reports"
        exit "$status"
