#!/usr/bin/env bash
# SessionStart: start the server if need be, register the session, and give the model the protocol.

scripts=$(dirname -- "${BASH_SOURCE[0]}")
source "$scripts/_helpers.sh"
source "$scripts/_http.sh"
source "$scripts/_session.sh"
source "$scripts/_protocol.sh"

STATE_DAYS=30

server_answers() {
  token='' request_seconds=1 request /health ''
  [ "$status" != none ]
}

# Only a refused connection means that the port is free, and only the local server is ours to start.
ensure_server() {
  local attempt give_up_at=$((SECONDS + 3))
  server_answers && return
  [ "$outcome" = unavailable ] && [ -z "${CORTEX_URL:-}" ] && command -v cortex >/dev/null || return
  # Job control gives the server its own process group, so that it outlives this hook.
  (
    set -m
    nohup cortex serve &
  ) </dev/null >"$server_log" 2>&1
  for ((attempt = 0; attempt < 20 && SECONDS < give_up_at; attempt++)); do
    sleep 0.1
    server_answers && return
  done
  return 1
}

read_event
locate_session
print_protocol
find "$state_dir" -maxdepth 1 -type f -name 'session-*' -mtime "+$STATE_DAYS" -delete 2>/dev/null

server_log=$state_dir/server.log
[ -w "$state_dir" ] || server_log=/dev/null

{ configure && ensure_server && ensure_session; } || finish "$outcome"
reopen_if_ended
newest_observations 20 || finish "$outcome"
titles=$(judge "memories(\$session; redacted)" "$session" "$reply") || finish invalid_response
[ -z "$titles" ] || print_memories "$titles"
finish success
