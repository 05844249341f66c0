#!/usr/bin/env bash
# Fetch the packages that the plugins declare. The check says what is wrong if that fails, so this step passes.
set -uo pipefail
home=$RUNNER_TEMP/hookproof
export PATH=$PATH:$home/bin XDG_CACHE_HOME=$home/cache
arguments=()

add() {
    local line
    while read -r line; do
        line=${line%$'\r'}
        [ -z "$line" ] || arguments+=("$1$line")
    done <<<"$2"
}

add --mcp= "$INPUT_MCP"
arguments+=(--)
add '' "$INPUT_PATHS"

if ! command -v uv >/dev/null && [[ $("$home/venv/bin/hookproof" prepare --installers "${arguments[@]}") == *uv* ]]; then
    (
        cd "$home" && # away from the workspace, whose files could stand in for modules
            venv/bin/python -m pip install --quiet --disable-pip-version-check --only-binary :all: uv &&
            mkdir -p bin && ln -sf "$home/venv/bin/uv" "$home/venv/bin/uvx" bin/
    )
fi
"$home/venv/bin/hookproof" prepare "${arguments[@]}"
exit 0
