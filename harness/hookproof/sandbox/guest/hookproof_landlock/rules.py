"""Landlock: which files a process can open, make and remove."""

import os
import struct
from collections.abc import Iterable

from .kernel import syscall

OLDEST_ABI = 2  # before it, no file could be moved to another folder
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_TRUNCATE = 1 << 14
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_BIND_AND_CONNECT_TCP = _ABSTRACT_SOCKETS_AND_SIGNALS = 3
_ASK_VERSION = _PATH_BENEATH = 1
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION = 0x20080522


def kernel_abi() -> int:
    return syscall("landlock_create_ruleset", None, 0, _ASK_VERSION)


def ruleset(abi: int, readable: Iterable[str], writable: Iterable[str], *, is_for_plugin: bool) -> int:
    """Of the plugin's further limits, seccomp repeats each, since an older kernel lacks them."""
    everything = _TRUNCATE - 1 | (_TRUNCATE if abi >= 3 else 0)
    network = _BIND_AND_CONNECT_TCP if is_for_plugin and abi >= 4 else 0
    scopes = _ABSTRACT_SOCKETS_AND_SIGNALS if is_for_plugin and abi >= 6 else 0
    handled = struct.pack("QQQ", everything, network, scopes)
    rules = syscall("landlock_create_ruleset", handled, len(handled), 0)
    for paths, rights in ((readable, _READ), (writable, everything)):
        for path in paths:
            _grant(rules, path, rights)
    return rules


def _grant(rules: int, path: str, rights: int) -> None:
    try:
        node = os.open(path, os.O_PATH)
    except OSError:
        return  # absent, or out of the user's own reach
    granted = rights if os.path.isdir(node) else rights & _OF_A_FILE
    syscall("landlock_add_rule", rules, _PATH_BENEATH, struct.pack("=Qi", granted, node), 0)
    os.close(node)


def enforce(rules: int) -> None:
    """For good, on this thread and all that it starts. Root loses its capabilities too."""
    syscall("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    syscall("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))
    syscall("landlock_restrict_self", rules, 0)
    os.close(rules)
