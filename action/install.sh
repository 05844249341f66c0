#!/usr/bin/env bash
# Install hookproof and Bun, where they change nothing for later steps, and ShellCheck if it is missing.
set -euo pipefail
home=$RUNNER_TEMP/hookproof
mkdir -p "$home"
cd "$home" # away from the workspace, whose files could stand in for modules or configure npm

if [ ! -x venv/bin/hookproof ]; then
    "$PYTHON" -m venv venv
    venv/bin/python -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
fi

# Without it, a check only skips the shell code that never ran. GitHub's Ubuntu runners have it.
if ! command -v shellcheck >/dev/null && command -v apt-get >/dev/null; then
    as_root=(sudo -n)
    [ "$(id -u)" -ne 0 ] || as_root=(env)
    { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -y -qq shellcheck; } || true
fi

if [ -n "$INPUT_BUN" ] && ! command -v bun >/dev/null && [ ! -e bin/bun ]; then
    if [[ ! $INPUT_BUN =~ ^[0-9]+(\.[0-9]+)*$ ]]; then
        echo "::error title=hookproof::The input bun must be a version, such as 1.4.4."
        exit 2
    fi
    # Without it, only OpenCode plugins are BLOCKED.
    if npm install --prefix npm --ignore-scripts --no-audit --no-fund --loglevel=error "bun@$INPUT_BUN"; then
        # Of several builds, the plainest name is the one for the usual C library and processor.
        builds=("$home"/npm/node_modules/@oven/bun-*)
        mkdir -p bin
        ln -s "${builds[0]}/bin/bun" bin/bun
    fi
fi
