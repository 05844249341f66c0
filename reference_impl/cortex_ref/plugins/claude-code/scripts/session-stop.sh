#!/usr/bin/env bash
# Stop: end the session. This fires after every turn, and the next prompt reopens it.

scripts=$(dirname -- "${BASH_SOURCE[0]}")
source "$scripts/_helpers.sh"
source "$scripts/_http.sh"
source "$scripts/_session.sh"

# This hook runs in the background, so the next prompt can overtake it.
overtaken() {
  local line seen=false latest=''
  while read -r line; do
    [ "$line" != "$prompt_id" ] || seen=true
    latest=$line
  done 2>/dev/null <"$state.prompts"
  "$seen" && [ "$latest" != "$prompt_id" ]
}

read_event
overtaken && exit 0

{ configure && request "$session_path/end" '{}'; } || finish "$outcome"
gap='[[:space:]]*'
ended="^${gap}[{]$gap\"status\"$gap:$gap\"ended\"${gap}[}]$gap\$"
[[ $reply =~ $ended ]] || finish invalid_response
overtaken && reopen_session
finish success
