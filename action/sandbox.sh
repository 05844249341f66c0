#!/usr/bin/env bash
# Get bubblewrap working on a runner. If that fails, the check takes landlock, or says why it is BLOCKED.
set -uo pipefail

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo -n "$@"; fi
}

if ! command -v bwrap >/dev/null && command -v apt-get >/dev/null; then
    as_root apt-get update -qq
    as_root apt-get install -y -qq bubblewrap
fi

if bwrap=$(command -v bwrap) &&
    ! bwrap --unshare-all --ro-bind / / true 2>/dev/null &&
    [ "$(sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ]; then
    # For this one program, and only in the running kernel. The restriction stays on for all else.
    as_root apparmor_parser --replace --skip-cache <<PROFILE
abi <abi/4.0>,
profile hookproof-bwrap "$(readlink -f "$bwrap")" flags=(unconfined) {
  userns,
}
PROFILE
fi
exit 0
