"""Outside git, a plugin does not take the root of the file system for the project."""

import re
from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.suite import contract, recorded

_FALLS_BACK = re.compile(r"\bworktree\s*(\|\||\?\?)\s*[\w.?]*(directory|cwd)\b")
_TESTS_FOR_THE_ROOT = re.compile(r"""[!=]==?\s*["']/["']|\.root\b|\.vcs\b""")


@contract(
    "opencode.input.worktree",
    "A fallback for `worktree` also applies outside git, where it is `/`.",
    source=recorded("The context of a plugin", "wrong-input"),
    level="warn",
    prepare=OpenCodeEvidence.start_everyday,
)
def worktree(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    evidence.loaded()
    if not any(note["path"][-1] == "worktree" for note in evidence.everyday.noted("read")):
        raise NotExercised("The plugin does not read `worktree`.")
    for script in evidence.plugin.scripts.values():
        if (found := _FALLS_BACK.search(script.code)) and not _TESTS_FOR_THE_ROOT.search(script.code):
            yield evidence.finding(
                evidence.everyday,
                None,
                f"Outside git, `worktree` is `/` and not empty, so `{found[0]}` gives `/`.",
                'use `directory` where `worktree` is "/"',
                [(script.file, script.line_of_offset(found.start()))],
                group="fallback",
            )
