"""A plugin's code, as each suite hands it to the contracts that read it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hookproof.source.syntax import Script

_VENDORED = re.compile(r"(^|/)(_?vendor(ed)?|third[_-]party|site-packages)/")
_BUNDLED = re.compile(r"\n// (\.\./)*node_modules/|\b__(commonJS|webpack_require__)\b")


@dataclass(frozen=True, eq=False)
class Program:
    """The scripts that one handler or server can reach."""

    scripts: Sequence[Script]
    shown: Callable[[str], str] = str  # a script's file, as findings and coverage name it
    is_for_bun: bool = False


def is_borrowed(script: Script) -> bool:
    """A library holds code for many runtimes and systems, which is sound though it could not run here."""
    return bool(_VENDORED.search(script.file) or _BUNDLED.search(script.text))
