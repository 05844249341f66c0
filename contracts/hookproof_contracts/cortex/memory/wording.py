"""What a plugin's text says, whatever its wording."""

import re
from collections.abc import Iterable, Iterator

from hookproof_contracts.cortex.tools.catalogue import EVERY_TOOL

RECOVERY = ["session_summary", "context"]
CLAIMS_SUCCESS = re.compile(r"(?i)\bsuccess|(?<!not )(?<!nothing )\b(saved|stored|captured)\b(?! nothing)")


def tools_in(text: str) -> list[str]:
    """In order, without their prefix. `mcp__plugin_cortex_cortex__cortex_save` is `save`."""
    names = re.findall(r"(?:\b|__)(?:cortex_)+([a-z]+(?:_[a-z]+)*)\b", text)
    return [name for name in names if f"cortex_{name}" in EVERY_TOOL]


def listed(tools: Iterable[str]) -> str:
    return ", ".join(f"cortex_{tool}" for tool in sorted(tools))


def _recovery_orders(text: str) -> Iterator[list[str]]:
    """From each paragraph about compaction on, the tools step by step. A list of tools is no step."""
    # A paragraph also starts at a heading, and at a line that introduces the steps.
    paragraphs = re.split(r"\n\s*\n|\n(?=#|(?![^\n]*cortex_)[^\n]*[Cc]ompact)", text)
    for index, paragraph in enumerate(paragraphs):
        if "compact" in paragraph.lower():
            section = "\n".join(paragraphs[index:]).partition("\n#")[0]
            sentences = map(tools_in, re.split(r"\n|(?<=[.;]) ", section))
            yield list(dict.fromkeys(tool for tools in sentences if len(tools) <= 3 for tool in tools))


def recovers_by(text: str, steps: list[str]) -> bool:
    return any([tool for tool in order if tool in steps] == steps for order in _recovery_orders(text))
