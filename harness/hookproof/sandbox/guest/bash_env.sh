# shellcheck shell=bash
# Read by every bash through BASH_ENV, so that a missing program is seen even where its error is hidden.
hookproof_last=$_
command_not_found_handle() {
    printf '%s\0' "$1" "${BASH_SOURCE[1]-}" "${BASH_LINENO[0]-0}" 2>/dev/null >"${HOOKPROOF_NOTES-/nowhere}/$BASHPID.missing"
    printf '%s: line %s: %s: command not found\n' "${BASH_SOURCE[1]-$0}" "${BASH_LINENO[0]-0}" "$1" >&2
    return 127
}

if [ -n "${HOOKPROOF_ELAPSED-}" ] && [ -n "${EPOCHSECONDS-}" ]; then
    hookproof_now=$((EPOCHSECONDS + $(<"$HOOKPROOF_ELAPSED")))
    unset EPOCHSECONDS EPOCHREALTIME # which makes them ordinary variables
    # shellcheck disable=SC2034
    EPOCHSECONDS=$hookproof_now EPOCHREALTIME=$hookproof_now.000000
fi

# Notes each command the first time that it runs, as it is written: no value is expanded.
# A DEBUG trap leaves `set -x` to the script. Bash keeps $? and PIPESTATUS across it, and the last argument keeps $_.
if [ -n "${HOOKPROOF_COVERAGE-}" ] && [ "${BASH_VERSINFO[0]}" -ge 4 ]; then
    declare -A hookproof_seen=()
    hookproof_notes=${HOOKPROOF_NOTES-/nowhere}/bash.lines
    hookproof_note() {
        builtin printf '%s\0%s\0%s\0%s\0%s\0%s\n' "$$" "${PWD-}" "$1" "$2" "${FUNCNAME[2]-}" "${3//$'\n'/ }" \
            >>"$hookproof_notes" || builtin :
    }
    hookproof_line() {
        # It stops where it would show. A long loop could run out of time, under functrace a RETURN trap would
        # fire for other functions, and `set -v` would print this trap.
        if [[ ${hookproof_seen[$1 ${BASH_COMMAND:0:60} $2]-} || $BASH_COMMAND == trap\ *\ @(RETURN|DEBUG)* ||
            $BASH_COMMAND == set\ -@(*([a-z])v|o\ verbose)* ]]; then
            builtin trap - DEBUG
            builtin set +T
            [[ -z ${HOOKPROOF_LOOKUPS-} ]] || builtin set +x
        fi
        # shellcheck disable=SC2034
        hookproof_seen[$1 ${BASH_COMMAND:0:60} $2]=1 hookproof_repeats[0]=0
        [[ -z $2 ]] || hookproof_note "$2" "$1" "${BASH_COMMAND:0:60}"
    }
    hookproof_note "$0" 0 "" 2>/dev/null
    set -T
    # On one line, since its own lines would be added to LINENO.
    trap '{ [[ ${hookproof_seen[$LINENO ${BASH_COMMAND:0:60} ${BASH_SOURCE-}]-} ]] && ((++hookproof_repeats[0] < 20000)) || hookproof_line "$LINENO" "${BASH_SOURCE-}" "$_"; } 2>/dev/null' DEBUG
    # Only `set -x` shows the paths that a script has computed.
    if [ -n "${HOOKPROOF_LOOKUPS-}" ] && exec {BASH_XTRACEFD}>>"${HOOKPROOF_NOTES-/nowhere}/xtrace.lines"; then
        set -x
    fi
fi
: "$hookproof_last"
