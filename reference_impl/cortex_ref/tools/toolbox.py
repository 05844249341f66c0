"""The tools of one profile and mode, and the one way to call them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cortex_ref.memory import CortexError, Store
from cortex_ref.memory.errors import NotFound, Unavailable
from cortex_ref.memory.fields import Fields, Record
from cortex_ref.memory.settings import SERVER
from cortex_ref.profiles import GOVERNANCE, PROFILES
from cortex_ref.tools import code, digest, governance, reading, relations, search  # noqa: F401  they fill TOOLS
from cortex_ref.tools.arguments import prepared
from cortex_ref.tools.declare import TOOLS, DeclaredTool, ToolContext
from cortex_ref.tools.writing import Receipt


@dataclass(frozen=True)
class ToolAnswer:
    text: str
    structured: Record | None = None
    is_error: bool = False


class Toolbox:
    """Safe to share between threads."""

    def __init__(self, store: Store, names: Sequence[str], code_root: Path | None = None) -> None:
        offered = (*names, *(GOVERNANCE if store.mode == SERVER else ()))
        self.setting = ToolContext(store, offered, code_root)
        self.tools = {name: TOOLS[name] for name in offered}

    def named(self, name: str) -> DeclaredTool:
        if name in self.tools:
            return self.tools[name]
        profiles = " or ".join(profile for profile, tools in PROFILES.items() if name in tools)
        needs = "server mode" if name in GOVERNANCE else profiles and f"the profile {profiles}"
        raise NotFound(f"{name} needs {needs}" if needs else f"no tool is named {name[:80]!r}")

    def call(self, tool: DeclaredTool, arguments: Fields) -> ToolAnswer:
        try:
            result = tool.run(self.setting, prepared(tool.arguments, arguments, self.setting.store.ids))
        except CortexError as error:
            problem = {"code": error.code, "message": str(error), "retryable": isinstance(error, Unavailable)}
            return ToolAnswer(_as_json({"error": problem}), {"error": problem}, is_error=True)
        if isinstance(result, str):
            return ToolAnswer(result)
        return ToolAnswer(_as_json(result), dict(result) if isinstance(result, Receipt) else None)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
