#!/usr/bin/env bash
# UserPromptSubmit: load the tools on the first message; later, reopen the session and nudge to save.

scripts=$(dirname -- "${BASH_SOURCE[0]}")
source "$scripts/_helpers.sh"
source "$scripts/_http.sh"
source "$scripts/_session.sh"
source "$scripts/_protocol.sh"

request_seconds=1 # The user is waiting.

read_event
is_first=true
[ ! -e "$state.prompts" ] || is_first=false
# Noted before the session is read, so that a late Stop can tell that its turn is over.
printf '%s\n' "$prompt_id" 2>/dev/null >>"$state.prompts"
if "$is_first"; then
  print_tool_loading
  exit 0
fi

locate_session
configure || finish "$outcome"
if read_session; then
  reopen_if_ended
else
  { [ "$status" = 404 ] && create_session; } || finish "$outcome"
fi
newest_observations 1 || finish "$outcome"

last_nudge=''
read -r last_nudge 2>/dev/null <"$state.nudged"
[[ $last_nudge =~ ^[0-9]+$ ]] || last_nudge=0
due_at=$(judge "nudge_due(\$session)" "$session" "$reply" "$last_nudge") || finish invalid_response
if [ -n "$due_at" ]; then
  print_nudge
  printf '%s\n' "$due_at" 2>/dev/null >"$state.nudged"
fi
finish success
