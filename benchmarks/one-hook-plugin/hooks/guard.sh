#!/usr/bin/env bash
set -euo pipefail
command=$(jq -r '.tool_input.command // empty')
case $command in
*"rm -rf"* | *"git push --force"*)
    echo "This command cannot be undone. Ask the user to run it." >&2
    exit 2
    ;;
esac
