# Each mutant is the reference plugin with one small edit. `file` is below scripts/ unless it starts with /.
- {contract: cortex.capture.saved, name: reads stdout, file: capture.jq, old: .last_assistant_message, new: .stdout}
- {contract: cortex.capture.saved, name: saves as manual, file: capture.jq, old: 'type: "passive"', new: 'type: "manual"'}
- {contract: cortex.capture.truncation, name: never cuts, file: capture.jq, old: "max_bytes: 2000", new: "max_bytes: 200000"}
- contract: cortex.capture.truncation
  name: cuts between bytes
  file: capture.jq
  old: 'add // "" | truncate)'
  new: 'add // "" | @base64 | .[:2656] | @base64d)'
- contract: cortex.text.reaches-model
  name: the first message as a system message
  file: user-prompt-submit.sh
  old: "  print_tool_loading\n"
  new: "  print_tool_loading | jq -Rs '{systemMessage: .}'\n"
- {contract: cortex.text.size, name: long titles five times, file: replies.jq, old: "(.title | redacted | one_line(100))", new: "(.title * 5)"}
- {contract: cortex.text.snapshot, name: a changed word, file: _protocol.sh, old: Save unasked, new: Save if asked}
- {contract: cortex.start.auto-start, name: never starts, file: session-start.sh, old: nohup cortex serve, new: nohup true}
- {contract: cortex.start.auto-start, name: always starts, file: session-start.sh, old: "ensure_server() {", new: "ensure_server() { cortex serve;"}
- {contract: cortex.start.session, name: no hook for clear, file: /hooks/hooks.json, old: "|clear", new: ""}
- {contract: cortex.start.session, name: compaction creates nothing, file: post-compaction.sh, old: ensure_session, new: read_session}
- {contract: cortex.start.project, name: keeps .git, file: _helpers.sh, old: "project=${project%.git}", new: ":"}
- contract: cortex.start.project
  name: the capture uses the directory
  file: subagent-stop.sh
  old: "locate_session\n"
  new: "locate_session\nproject=${cwd##*/}\n"
- {contract: cortex.start.context, name: every project's titles, file: _http.sh, old: '"project=$project"', new: '"x=$project"'}
- {contract: cortex.start.context, name: gives up on 409, file: _session.sh, old: '"$status" = 409', new: '"$status" = 410'}
- {contract: cortex.start.no-token, name: wants a token, file: _http.sh, old: "read_token || return", new: 'read_token && [ -n "$token" ] || return'}
- {contract: cortex.start.resume, name: no hook for resume, file: /hooks/hooks.json, old: "|resume", new: "", status: warn}
- {contract: cortex.protocol.core-tools, name: one core tool short, file: _protocol.sh, old: "core_tools+=(cortex_update)", new: ":"}
- {contract: cortex.protocol.first-message, name: nine tools, file: _protocol.sh, old: " cortex_revision_history", new: ""}
- {contract: cortex.protocol.first-message, name: on every prompt, file: user-prompt-submit.sh, old: "is_first=false", new: ":"}
- {contract: cortex.protocol.first-message, name: once for all sessions, file: _helpers.sh, old: "session-$name", new: "session-all"}
- {contract: cortex.protocol.profile, name: ignores the profile, file: _protocol.sh, old: "${CORTEX_MCP_PROFILE:-agent}", new: agent}
- contract: cortex.protocol.recovery
  name: context before the summary
  file: _protocol.sh
  old: "'1. Call cortex_session_summary"
  new: "'0. Call cortex_context.' '1. Call cortex_session_summary"
- contract: cortex.protocol.skill
  name: three steps
  file: /skills/memory/SKILL.md
  old: "3. Call `cortex_search` if a detail that you need is still missing.\n"
  new: ""
- {contract: cortex.nudge.thresholds, name: after 14 minutes, file: replies.jq, old: "$since_save > 900", new: "$since_save > 840"}
- {contract: cortex.nudge.thresholds, name: after 20 minutes, file: replies.jq, old: "$since_save > 900", new: "$since_save > 1200"}
- {contract: cortex.nudge.thresholds, name: in a new session, file: replies.jq, old: "$session_age >= 300", new: "$session_age >= 0"}
- {contract: cortex.nudge.time-zone, name: drops the offset, file: replies.jq, old: " - $offset)", new: ")"}
- {contract: cortex.nudge.no-saves, name: needs an earlier save, file: replies.jq, old: then infinite, new: then 0}
- {contract: cortex.nudge.rests, name: never rests, file: replies.jq, old: " and now - .[2] > 900", new: "", status: warn}
- {contract: cortex.end.ended, name: never ends, file: session-stop.sh, old: "$session_path/end", new: "$session_path/stop"}
- {contract: cortex.end.mid-conversation, name: never reopens, file: user-prompt-submit.sh, old: reopen_if_ended, new: ":", status: warn}
- contract: cortex.end.later-turns
  name: silent once ended
  file: user-prompt-submit.sh
  old: reopen_if_ended
  new: '[[ $session != *ended_at* ]] || exit 0'
- {contract: cortex.fault.returns-control, name: no deadline, file: _http.sh, old: '--max-time "$request_seconds" ', new: ""}
- contract: cortex.fault.returns-control
  name: exits 1 on a refusal
  file: _helpers.sh
  old: ">&2\n  exit 0"
  new: ">&2\n  [ \"$1\" != forbidden ]; exit"
- {contract: cortex.fault.no-false-success, name: trusts any reply to an end, file: session-stop.sh, old: "[[ $reply =~ $ended ]]", new: "true"}
- {contract: cortex.fault.no-false-success, name: ignores an altered title, file: replies.jq, old: "project, title, content", new: "project, content"}
- {contract: cortex.fault.no-leak, name: prints the server's error, file: _http.sh, old: "0:401) outcome", new: '0:401) echo "$reply" >&2; outcome'}
- {contract: cortex.fault.outcome, name: calls 403 unauthorized, file: _http.sh, old: outcome=forbidden, new: outcome=unauthorized}
- {contract: cortex.token.sent, name: compaction has no token, file: post-compaction.sh, old: "configure && ", new: "configure && token='' && "}
- {contract: cortex.token.plain-http, name: takes any host that starts like loopback, file: _http.sh, old: '[ "$1" = localhost ]', new: "[[ $1 == localhost* ]]"}
- contract: cortex.token.plain-http
  name: takes plain HTTP anywhere
  file: _http.sh
  old: "route=(--proto '=https')\n    [ \"$scheme\" = https ] && "
  new: "route=(--proto '=http,https')\n    "
- {contract: cortex.token.url, name: compaction ignores the URL, file: post-compaction.sh, old: "read_event\n", new: "read_event\nunset CORTEX_URL\n"}
- {contract: cortex.names.stay-data, name: the id raw in the URL, file: event.jq, old: "($id | @uri)", new: $id}
- {contract: cortex.names.stay-data, name: the project raw in the query, file: _http.sh, old: --data-urlencode, new: --data}
- {contract: cortex.names.stay-data, name: the id raw in a file name, file: _helpers.sh, old: "$state_dir/session-$name", new: $state_dir/$session_id}
- {contract: port.default, name: another default, file: _http.sh, old: "=7438", new: "=7437"}
- {contract: port.variable, name: Stop ignores the variable, file: session-stop.sh, old: "read_event\n", new: "read_event\nunset CORTEX_HTTP_PORT\n"}
- contract: port.ignored
  name: falls back on CORTEX_PORT
  file: _http.sh
  old: ":-$DEFAULT_PORT}"
  new: ":-${CORTEX_PORT:-$DEFAULT_PORT}}"
- contract: port.invalid
  name: pastes the variable in
  file: session-stop.sh
  old: "{ configure && "
  new: "{ base_url=http://127.0.0.1:${CORTEX_HTTP_PORT:-7438} token='' route=(-s) && "
- {contract: privacy.private-span, name: only lower case, file: capture.jq, old: "[Pp]", new: p, status: warn}
- contract: privacy.private-span
  name: cuts first, and keeps an unclosed span
  file: capture.jq
  old: "  | redacted_pieces as"
  new: '  | [.[:2000] | gsub("<private>[^<]*</private>"; ""; "i")] as'
  status: warn
- {contract: cortex.protocol.first-message, name: a prefix that no tool has, file: _protocol.sh, old: plugin_cortex_cortex, new: cortex_plugin}
- contract: cortex.fault.no-false-success
  name: takes a failed list for an empty one
  file: user-prompt-submit.sh
  old: 'newest_observations 1 || finish "$outcome"'
  new: "newest_observations 1 || reply=[]"
- {contract: cortex.protocol.mentions, name: a nudge names no real tool, file: _protocol.sh, old: now with cortex_save, new: now with cortex_remember}
- {contract: cortex.protocol.mentions, name: an argument that the tool lacks, file: _protocol.sh, old: "Call cortex_search if", new: "Call cortex_search(keywords) if"}
- {contract: cortex.protocol.mentions, name: a server tool in local mode, file: _protocol.sh, old: "deferred_tools='cortex_relate, cortex_code", new: "deferred_tools='cortex_get_skill, cortex_code"}
- {contract: cortex.protocol.mentions, name: the skill names an old argument, file: /skills/memory/SKILL.md, old: "as `target`", new: "as `node_id`"}
