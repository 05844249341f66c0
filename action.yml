name: hookproof
description: Run agent plugins offline, as their hosts would, and annotate what would break.

inputs:
  paths:
    description: Plugins, or folders with plugins below them, one on each line. The default is the workspace.
  mcp:
    description: Commands or URLs of MCP servers, one on each line.
  suite:
    description: Run only these suites, one on each line.
  only:
    description: Run only the contracts that match these globs, one on each line.
  changed:
    description: Check only the plugins that changed since this commit. The checkout needs its history.
  shard:
    description: I/N checks the I-th of N parts of the plugins.
  strict:
    description: Fail on warnings too.
    default: "false"
  isolation:
    description: namespace, landlock, or portable, which confines nothing. The default is the strongest that confines.
  bun:
    description: The version of Bun to install for OpenCode plugins, if PATH has none. Empty installs nothing.
    default: 1.4.4

outputs:
  reports:
    description: A folder with report.json, report.xml, report.sarif and report.html.
    value: ${{ steps.check.outputs.reports }}
  exit-code:
    description: 0 pass, 1 fail, 2 bad usage, 3 a bug in hookproof, 127 a needed tool is missing.
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        update-environment: false
    - if: inputs.isolation == '' || inputs.isolation == 'namespace'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/sandbox.sh"
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_BUN: ${{ inputs.bun }}
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/hookproof/cache
        key: hookproof-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('**/hooks.json', '**/*mcp.json', '**/.claude/**', '**/package.json', '**/package-lock.json', '**/*.lock', '**/pyproject.toml', '**/hooks/**', '!**/node_modules/**') }}
        restore-keys: hookproof-${{ runner.os }}-${{ runner.arch }}-
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/prepare.sh"
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_MCP: ${{ inputs.mcp }}
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_MCP: ${{ inputs.mcp }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_CHANGED: ${{ inputs.changed }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ISOLATION: ${{ inputs.isolation }}
