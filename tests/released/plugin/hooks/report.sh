#!/bin/bash
report=$(jq -r '.stdout // empty')
[ -z "$report" ] || echo "$report" >&2
