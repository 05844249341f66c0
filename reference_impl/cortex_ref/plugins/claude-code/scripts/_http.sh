# shellcheck shell=bash disable=SC2034,SC2154 # Variables are shared with the hook that sources this.
# Finding the server and talking to it. A function that fails leaves the reason in `outcome`.

DEFAULT_PORT=7438
MAX_REPLY_BYTES=16777216
request_seconds=2

valid_port() {
  local pattern='^[1-9][0-9]{0,4}$'
  [[ $1 =~ $pattern ]] && [ "$1" -le 65535 ]
}

is_loopback() {
  local octet='(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])'
  local pattern="^127[.]${octet}[.]${octet}[.]${octet}\$"
  [ "$1" = localhost ] || [ "$1" = '[::1]' ] || [[ $1 =~ $pattern ]]
}

read_token() {
  token=${CORTEX_API_KEY:-${CORTEX_HTTP_TOKEN:-}}
  if [ -z "$token" ] && [ -n "${CORTEX_CONFIG_FILE:-}" ]; then
    token=$(run_jq 'first(.api_key, .http_token | strings | select(. != ""))' \
      2>/dev/null <"$CORTEX_CONFIG_FILE") || return
  fi
  [[ $token != *[![:graph:]]* ]]
}

# Sets `base_url`, `token` and `route`. Anything off loopback needs both HTTPS and a token.
configure() {
  local LC_ALL=C port=${CORTEX_HTTP_PORT:-$DEFAULT_PORT} scheme host
  local pattern='^(https?)://([A-Za-z0-9.-]+|[[][0-9A-Fa-f:]+[]])(:([0-9]+))?(/[A-Za-z0-9._~/-]*)?$'
  outcome=config
  [ -n "${CORTEX_URL:-}" ] || valid_port "$port" || return
  base_url=${CORTEX_URL:-http://127.0.0.1:$port}
  base_url=${base_url%/}
  [[ $base_url =~ $pattern ]] || return
  scheme=${BASH_REMATCH[1]} host=${BASH_REMATCH[2]} port=${BASH_REMATCH[4]}
  [ -z "$port" ] || valid_port "$port" || return
  read_token || return
  if is_loopback "$host"; then
    route=(--noproxy '*') # A proxy would carry the token off this machine.
  else
    route=(--proto '=https')
    [ "$scheme" = https ] && [ -n "$token" ]
  fi
}

# The token and the body go in on stdin, where other users cannot list them.
curl_config() {
  [ -z "$token" ] || printf 'header = %s\n' "$(double_quote "Authorization: Bearer $token")"
  [ -z "$1" ] || printf 'header = "Content-Type: application/json"\ndata-raw = %s\n' "$(double_quote "$1")"
}

# request PATH BODY [CURL_OPTION...]: a POST if BODY is not empty. Sets `status` and `reply`.
request() {
  local path=$1 body=$2 output curl_exit
  shift 2
  output=$(curl_config "$body" | curl --config - --silent --globoff --path-as-is --no-location \
    --max-time "$request_seconds" --max-filesize "$MAX_REPLY_BYTES" --write-out '%{http_code}' \
    "${route[@]}" "$@" "$base_url$path" 2>/dev/null)
  curl_exit=$?
  status=none reply=''
  if [ "$curl_exit" -eq 0 ]; then
    status=${output: -3}
    reply=${output%???}
  fi
  case $curl_exit:$status in
    0:2??) outcome=success ;;
    0:401) outcome=unauthorized ;;
    0:403) outcome=forbidden ;;
    0:409) outcome=conflict ;;
    0:400 | 0:404 | 0:405 | 0:413 | 0:422) outcome=validation ;;
    28:*) outcome='timeout' ;;
    *) outcome=unavailable ;;
  esac
  [ "$outcome" = success ]
}

# judge FILTER REPLY...: prints what FILTER, from replies.jq, makes of the replies. Fails on a wrong one.
judge() {
  local filter=$1
  shift
  printf '%s\n' "$@" | run_jq --slurp --arg id "$session_id" --arg project "$project" \
    --arg directory "$directory" \
    "include \"capture\"; include \"replies\"; {\$id, \$project, \$directory} as \$session | $filter"
}

newest_observations() {
  request /api/observations '' --get --data-urlencode "project=$project" --data "limit=$1"
}
