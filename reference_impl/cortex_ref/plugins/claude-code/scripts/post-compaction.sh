#!/usr/bin/env bash
# SessionStart after compaction: restate the protocol, give the recovery steps, and register the session.

scripts=$(dirname -- "${BASH_SOURCE[0]}")
source "$scripts/_helpers.sh"
source "$scripts/_http.sh"
source "$scripts/_session.sh"
source "$scripts/_protocol.sh"

read_event
locate_session
print_protocol
print_recovery

{ configure && ensure_session; } || finish "$outcome"
judge "confirm_session(\$session)" "$session" || finish invalid_response
finish success
