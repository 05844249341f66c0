# shellcheck shell=bash disable=SC2034,SC2154 # Variables are shared with the hook that sources this.
# The session's record on the server, which these functions leave in `session`, not yet judged.

read_session() {
  request "$session_path" '' && session=$reply
}

create_session() {
  local body
  printf -v body '{"id":%s,"project":%s,"directory":%s}' \
    "$(json_string "$session_id")" "$(json_string "$project")" "$(json_string "$directory")"
  request /api/sessions "$body" && session=$reply
}

ensure_session() {
  create_session || { [ "$status" = 409 ] && read_session; }
}

# Best effort: a server without this route still takes writes for an ended session.
reopen_session() {
  request "$session_path/reopen" '{}' || :
}

# Reopening an open session is harmless, so a loose match spares a start of jq.
reopen_if_ended() {
  [[ $session != *'"ended_at"'* ]] || reopen_session
}
