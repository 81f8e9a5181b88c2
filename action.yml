name: kpreflight
description: Check that Kubernetes manifests, overlays and charts will apply and run.
branding: {icon: check-circle, color: blue}

inputs:
  paths:
    description: Files and folders, separated by spaces or line breaks.
    default: .
  args:
    description: More flags for `kpreflight check`, separated by spaces or line breaks.
    default: ""
  sarif-file:
    description: Also write a SARIF report to this file.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install kpreflight
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -P -m pip install --quiet --target "$RUNNER_TEMP/kpreflight" "$GITHUB_ACTION_PATH"

    # Inputs arrive as variables, so they are never read as shell code. With -P, Python imports
    # nothing from the repository that is being checked.
    - name: Check the manifests
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -o noglob
        export PYTHONPATH="$RUNNER_TEMP/kpreflight"
        "$PYTHON" -P -m kpreflight check --format github \
          ${SARIF_FILE:+"--report=sarif=$SARIF_FILE"} $ARGS -- $PATHS
