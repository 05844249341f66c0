# shellcheck shell=bash disable=SC2034,SC2154 # Variables are shared with the hook that sources this.
# What every hook needs: the event, the session's state and project, and quoting.
# Written for bash 3.2 and BSD tools.

set -u
umask 077

MAX_NAME_BYTES=255
state_dir=${CLAUDE_PLUGIN_DATA:-${XDG_STATE_HOME:-${HOME:-}/.local/state}/cortex}

for program in jq curl; do
  if ! command -v "$program" >/dev/null; then
    echo "cortex: $program: command not found; the memory hooks need it" >&2
    exit 127
  fi
done

# Errors are dropped because jq quotes its input in them. jq 1.6 misreads times outside UTC.
run_jq() {
  TZ=UTC jq -r -L "$scripts" "$@" 2>/dev/null
}

# A hook's one line on stderr says how its work went. It never fails the hook.
finish() {
  printf '{"outcome":"%s"}\n' "$1" >&2
  exit 0
}

# Reads stdin into session_id, session_path, prompt_id and cwd, and names the session's state files.
# $1 is an optional jq filter, whose text goes into `extra`.
read_event() {
  local assignments name
  session_id='' session_path='' prompt_id='' cwd='' extra=''
  assignments=$(run_jq "include \"event\"; include \"capture\"; assignments(redacted; ${1:-\"\"})") || finish validation
  eval "$assignments" # jq quoted every value with @sh.
  [ -n "$session_id" ] || finish validation

  name=${session_path##*/}
  if [ "${#name}" -gt 200 ]; then
    name=${name:0:180}-$(printf '%s' "$name" | cksum | tr -c '0-9' -)
  fi
  state=$state_dir/session-$name
  [ -d "$state_dir" ] || mkdir -p -- "$state_dir" 2>/dev/null
}

usable_name() {
  local LC_ALL=C
  [[ $1 == *[![:space:]]* ]] && [ "${#1}" -le "$MAX_NAME_BYTES" ]
}

# Sets `redacted`. jq is started only for a text that could hold a tag, and if it fails nothing is shown.
redact() {
  redacted=$1
  [[ $1 == *'<'* ]] || return 0
  redacted=$(printf '%s' "$1" | run_jq --raw-input --slurp 'include "capture"; redacted + "."') || redacted='[REDACTED].'
  redacted=${redacted%.} # The dot kept any line breaks at the end.
}

# A span can cover several folders, so the path is redacted before its last segment is taken.
last_segment() {
  redact "$1"
  local path=$redacted
  while [[ $path == */ ]]; do path=${path%/}; done
  project=${path##*/}
}

# Sets `project` from the origin URL, else the repository's folder, else the directory.
detect_project() {
  if command -v git >/dev/null; then
    last_segment "$(git -C "$1" config --local --get remote.origin.url 2>/dev/null)"
    project=${project##*:}
    project=${project%.git}
    usable_name "$project" && return
    last_segment "$(git -C "$1" rev-parse --show-toplevel 2>/dev/null)"
    usable_name "$project" && return
  fi
  last_segment "$1"
  usable_name "$project" || project=unknown
}

# Sets `project` and `directory`, both redacted. The first answer is kept, because cwd follows the agent's `cd`.
locate_session() {
  { IFS= read -r -d '' project && IFS= read -r -d '' directory; } 2>/dev/null <"$state.place" && return
  detect_project "${cwd:-$PWD}"
  redact "${cwd:-$PWD}"
  directory=$redacted
  printf '%s\0' "$project" "$directory" 2>/dev/null >"$state.place"
}

# Escapes backslashes and double quotes, as both JSON and curl's config syntax want.
double_quote() {
  local text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  printf '"%s"' "$text"
}

# Done here because starting jq costs far more.
json_string() {
  local LC_ALL=C text code character escape
  text=$(double_quote "$1")
  if [[ $text == *[[:cntrl:]]* ]]; then
    for ((code = 1; code < 32; code++)); do
      printf -v escape '\\0%03o' "$code"
      printf -v character '%b' "$escape"
      printf -v escape '\\u%04x' "$code"
      text=${text//$character/$escape}
    done
  fi
  printf '%s' "$text"
}
