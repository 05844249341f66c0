#!/bin/sh
# Reads {"tool": ..., "input": {...}} on stdin, and writes {"output": "...", "is_error": false} on stdout.
# The text keeps its JSON escapes throughout. For more than this, use a real JSON parser.
set -eu

text=$(LC_ALL=C sed -nE 's/.*[{,] *"input": *("([^"\\]|\\.)*").*/\1/p')

if [ -n "$text" ]; then
    printf '{"output":%s,"is_error":false}\n' "$text"
else
    echo '{"output":"input must be a string","is_error":true}'
fi
