#!/usr/bin/env bash
# Run the check. Each line of an input is one argument, and is never read as shell code.
set -euo pipefail
home=$RUNNER_TEMP/hookproof
reports=$(mktemp -d "$RUNNER_TEMP/hookproof-reports.XXXXXX")
arguments=(--format github)
# The folder is new, so it holds no earlier report. Later steps get it however this one ends.
echo "reports=$reports" >>"$GITHUB_OUTPUT"

add() {
    local line
    while read -r line; do
        line=${line%$'\r'}
        [ -z "$line" ] || arguments+=("$1$line")
    done <<<"$2"
}

case $INPUT_STRICT in
    true | True | TRUE) arguments+=(--strict) ;;
    false | False | FALSE | '') ;;
    *)
        echo "::error title=hookproof::The input strict must be true or false."
        echo "exit-code=2" >>"$GITHUB_OUTPUT"
        exit 2
        ;;
esac
for pair in json:json junit:xml sarif:sarif html:html; do
    arguments+=("--report=${pair%:*}=$reports/report.${pair#*:}")
done
add --mcp= "$INPUT_MCP"
add --suite= "$INPUT_SUITE"
add --only= "$INPUT_ONLY"
add --changed= "$INPUT_CHANGED"
add --shard= "$INPUT_SHARD"
add --isolation= "$INPUT_ISOLATION"
arguments+=(--)
add '' "$INPUT_PATHS"

code=0
PATH=$PATH:$home/bin XDG_CACHE_HOME=$home/cache "$home/venv/bin/hookproof" check "${arguments[@]}" || code=$?
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit "$code"
