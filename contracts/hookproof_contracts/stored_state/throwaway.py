"""Files that nobody misses, as far as their names tell."""

import re

_LOG = re.compile(r"\.log(\.\d+)?$|(^|/)_?logs?(/[^/]*|\.txt)?$|debug[^/]*$", re.IGNORECASE)
_OF_A_TOOL = re.compile(
    r"(^|/)(\.npm|\.bun|\.?venv|\.cache/(uv|pip|node)|node-compile-cache|v8-compile-cache[^/]*)/"
)
_REMADE = re.compile(
    r"cache|(^|/)(\.?te?mp|target|obj|[^/]+\.egg-info)/|[.-](pyc|pid|lock|lockb|lock\.json|tmp|sock|tsbuildinfo)$",
    re.IGNORECASE,
)


def is_a_log(path: str) -> bool:
    return bool(_LOG.search(path))


def may_be_state(path: str) -> bool:
    """No folder, no log, and not the file of a package manager or a runtime."""
    return not (path.endswith("/") or is_a_log(path) or _OF_A_TOOL.search(path))


def is_worth_keeping(name: str) -> bool:
    """`name` is the path inside the install folder."""
    return may_be_state(name) and not _REMADE.search(name)
