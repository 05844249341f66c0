#!/usr/bin/env bash
# SubagentStop: keep the subagent's report, less its private spans, as a passive observation.

scripts=$(dirname -- "${BASH_SOURCE[0]}")
source "$scripts/_helpers.sh"
source "$scripts/_http.sh"
source "$scripts/_session.sh"

read_event captured
[ -n "$extra" ] || exit 0
locate_session
printf -v observation '{"session_id":%s,"project":%s,%s' \
  "$(json_string "$session_id")" "$(json_string "$project")" "${extra:1}"

configure || finish "$outcome"
if ! request /api/observations "$observation"; then
  # The server may have been down when the session began.
  { [ "$status" = 404 ] && ensure_session && request /api/observations "$observation"; } || finish "$outcome"
fi
judge confirm_observation "$observation" "$reply" || finish invalid_response
finish success
