"""Whom to blame for a server that never answered: the plugin, this machine, or nobody that we can name."""

import re
from dataclasses import replace

from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import has_trace, last_words
from hookproof.diagnosis.settings import is_in_own_words, looks_at_the_machine
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.record import Record
from hookproof.hosts.mcp.server import Server
from hookproof_contracts.mcp.causes import Diagnosis, cause_of_no_start, masked, names_own_file, wanting
from hookproof_contracts.mcp.locations import CodeLocator
from hookproof_contracts.mcp.variables import lacked_at_start

_NAMES_CODE = re.compile(r"\.(m?[jt]s|cjs|py)\b|\bdist/")


def excuse_for(server: Server, record: Record, lab: Lab) -> Diagnosis | None:
    """None if the plugin is at fault. It may start the server again, so it belongs to the gathering."""
    cause = cause_of_no_start(server, record)
    if not cause and server.url is None:
        said = last_words(masked(record.stderr, record)) or "it says nothing"
        if server.unset_options and not _is_a_bug(record.stderr):
            message = f"may need a real value for the option `{server.unset_options[0]}`: {said}"
            return Diagnosis(message, "set it under [user_config] in hookproof.toml", "skip")
        if names := lacked_at_start(server, record, lab):
            cause = wanting(names, f"did not start without {{}}: {said}")
        elif _refuses_this_machine(server, record):
            fix = "give it what it asks for; its home folder is empty, so name files under [mcp.env]"
            cause = Diagnosis(f"looks at this machine, and refuses to start: {said}", fix, "blocked")
    return cause and graded(server, cause)


def graded(server: Server, cause: Diagnosis) -> Diagnosis:
    """The plugin's own server must start. Somebody else's, which it only names, is merely untested."""
    is_own = not server.is_declared or names_own_file(server)
    return replace(cause, status="blocked") if is_own else cause


def _is_a_bug(said: str) -> bool:
    """No value of an option would mend it."""
    return any(
        p.search(said) for p in (patterns.SURE_BUG, patterns.BAD_SYNTAX, patterns.REFUSED_BY_INTERPRETER)
    )


def _refuses_this_machine(server: Server, record: Record) -> bool:
    if not record.exit or record.exit < 0 or has_trace(record.stderr):
        return False
    if patterns.LOST_CODE.search(record.stderr) or _NAMES_CODE.search(record.stderr):
        return False
    code = CodeLocator(server, None).code
    return is_in_own_words(record.stderr, code) and looks_at_the_machine(code)
