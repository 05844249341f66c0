"""A matcher that may backtrack without end is tried in a process of its own.

The engine cannot be interrupted, and a group that repeats the empty string takes all of the memory.
"""

import json
import re
import subprocess
import sys
from functools import cache

from hookproof.common.words import excerpt
from hookproof.model.errors import UsageError

_MOST_REPEATS = 5
_SEARCH = """import json, resource, sys, regress
limits = {resource.RLIMIT_CPU: 2, resource.RLIMIT_CORE: 0}
for limit, most in (limits | {resource.RLIMIT_AS: 2**29} if sys.platform == "linux" else limits).items():
    resource.setrlimit(limit, (most, most))
matcher, value = json.load(sys.stdin)
try:
    print(bool(regress.Regex(matcher).find(value)))
except (regress.RegressError, UnicodeError):
    print(False)"""


def may_be_costly(matcher: str) -> bool:
    branches = [matcher] if "(" in matcher else matcher.split("|")
    repeats = max(len(re.findall(r"[*+?{]", branch)) for branch in branches)
    return repeats > _MOST_REPEATS or bool(re.search(r"\)[*+{]", matcher))


@cache
def is_found_apart(matcher: str, value: str) -> bool:
    argv, asked = [sys.executable, "-P", "-c", _SEARCH], json.dumps([matcher, value])
    done = subprocess.run(argv, input=asked, capture_output=True, text=True)
    if done.returncode:
        raise UsageError(
            f"the matcher `{excerpt(matcher, 80)}` takes too long to try on {excerpt(value, 80)!r}; "
            "write it with fewer repeats, and none inside another"
        )
    return done.stdout.strip() == "True"
