"""Tell a server that asks its user for a credential or for set-up from one that crashes."""

import re
from pathlib import PurePath

from hookproof.hosts.mcp.server import Server
from hookproof_contracts.mcp.crashes import bug_in, has_trace, last_words
from hookproof_contracts.mcp.locations import CodeLocator

_LONGEST_REFUSAL = 20  # lines
_VARIABLE = re.compile(r"\b(?!ERR_|CLAUDE_PLUGIN)[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
_READS_VARIABLE = r"""(?:\benv(?:iron)?(?:\.get)?|\b[gG]etenv)(?:\.|[\[(]\s*["'`])([A-Z][A-Z0-9_]+)\b"""
_WITH_NO_DEFAULT = r"""(?!["'`]?\s*,|["'`]?[\])]?\s*(?:\|\||\?\?|or\b))"""
_ALWAYS_SET = re.compile(r"HOME|PATH|TMPDIR|LANG|CLAUDE_\w+|\w*PLUGIN_(ROOT|DATA)")
_IS_WANTED = re.compile(
    r"KeyError|\benv|(not|n't|be) (set|provided|configured)|unset|required|missing"
    r"|please (set|provide|export)"
    r"|unbound|validation error|not (logged|signed).in|(not |un)authenticated",
    re.I,
)
# These are too common to count anywhere but in a server's parting words.
_MAY_BE_WANTED = re.compile(r"\b(please|must|needs?|requires|not?|set|first|empty|undefined|without)\b", re.I)
_NAMES_CODE = re.compile(r"[^\s/]*/|[\w-]+\.(m?[jt]s|cjs|py)\b|\b(module|package)\b.*")
_SECRET = re.compile(
    r"(api|access|secret|license).?key|(?<!unexpected )\btoken\b|credential|password|\bo?auth(entic|oriz|\b)"
    r"|\b(log|sign)(ged|ed)?.?in\b|validation errors? for \w*Settings",
    re.I,
)
_SET_UP = re.compile(r"not (configured|set up|initiali[sz]ed)|\brun\b.*\b(set.?up|init|configure)\b", re.I)
_NAMES_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|_UR[LI]|DSN")
_IS_ITS_OWN_FAULT = re.compile(r"\b(build|compile|dist|node_modules)\b|\.(m?[jt]s|cjs|py)\b|Error:")


def asked_for(server: Server, said: str) -> str | None:
    """The variable or credential that the server says it lacks."""
    # A trace's indented lines quote code, and so do very long ones.
    lines = (line for line in said.splitlines() if not (line.startswith("  ") and has_trace(said)))
    asking = [line for line in lines if len(line) < 400 and _IS_WANTED.search(line) and not bug_in(line)]
    return _named_in(server, asking, _VARIABLE.findall("\n".join(asking)))


def _named_in(server: Server, lines: list[str], variables: list[str]) -> str | None:
    if variables:
        return _first_unset(server, variables)
    return "a credential" if any(_SECRET.search(_NAMES_CODE.sub("", line)) for line in lines) else None


def needed_to_start(server: Server, said: str, exit: int | None) -> str | None:
    """What a server that gave no answer lacks: by its words, or else by how it ended and what it reads."""
    last = last_words(said)
    if bug_in(last) or "SyntaxError" in said:
        # Whatever it said before, it crashed, though maybe on the line that reads a variable.
        is_of_nothing = re.search("NoneType|undefined", last)
        return _first_unset(server, re.findall(_READS_VARIABLE, said)) if is_of_nothing else None
    if _names_shipped_file(server, last):
        return None
    if what := asked_for(server, said) or (None if exit is None else _hinted_at(server, said)):
        return what
    code = CodeLocator(server, None)
    read = [found[1] for found in code.find(_READS_VARIABLE + _WITH_NO_DEFAULT)]
    if named := [name for name in read if re.search(rf"\b{name}\b", last)]:
        return _first_unset(server, named)
    if not exit or exit < 0 or has_trace(said) or len(said.strip().splitlines()) > _LONGEST_REFUSAL:
        return None
    if _SET_UP.search(said) and not _IS_ITS_OWN_FAULT.search(last.removeprefix("Error:")):
        return "its set-up"
    if last and not _is_deliberate(server, code, last):
        return None
    return _first_unset(server, list(filter(_NAMES_SECRET.search, read))) or ("its set-up" if last else None)


def _hinted_at(server: Server, said: str) -> str | None:
    parting = [last_words(said)] if has_trace(said) else said.splitlines()[-_LONGEST_REFUSAL:]
    lines = [line for line in parting if len(line) < 400 and _MAY_BE_WANTED.search(line)]
    return _named_in(server, lines, list(filter(_NAMES_SECRET.search, _VARIABLE.findall("\n".join(lines)))))


def _is_deliberate(server: Server, code: CodeLocator, line: str) -> bool:
    """The server's code holds these very words, so they are no caught error's."""
    line = re.sub(r"^(\[.*?\]|(?i:error|fatal):?)\s+", "", line).removesuffix("...")
    # A plugin that gives its own server the wrong arguments is broken for every user.
    if _IS_ITS_OWN_FAULT.search(line) or (server.is_declared and re.match("usage", line, re.I)):
        return False
    return len(words := re.findall(r"\w+", line)) > 1 and bool(code.find(r"\W+".join(words)))


def _names_shipped_file(server: Server, line: str) -> bool:
    """Then the file is there, and the server looks in the wrong place."""
    shipped = {PurePath(file).name for file in server.files.files} if server.files else set()
    is_lost = re.search("No such file|ENOENT|not found", line)
    return bool(is_lost and shipped & set(re.findall(r"[\w-]+\.\w+", line)))


def _first_unset(server: Server, names: list[str]) -> str | None:
    given = {*server.config.env, *(name for name, value in server.env.items() if value and "${" not in value)}
    return next(
        (f"`{name}`" for name in names if name not in given and not _ALWAYS_SET.fullmatch(name)), None
    )
