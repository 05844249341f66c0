"""The tool by which the model reads a skill. MCP prompts are for the user alone."""

from collections.abc import Mapping
from typing import Any

from cortex_ref.sdk.texts import Text
from cortex_ref.sdk.tools import Tool
from cortex_ref.sdk.wire_types import ToolCapabilities, ToolDescriptor, ToolResult


def skill_tool(skills: Mapping[str, Text]) -> Tool:
    def execute(tool_input: Any, *_: object) -> ToolResult:
        text = skills[tool_input["skill"]].rendered(tool_input.get("args", ""))
        return ToolResult(output=text, media=[], is_error=False)

    listed = "".join(f"\n- {name}: {skill.description}" for name, skill in skills.items())
    properties = {
        "skill": {"type": "string", "enum": list(skills), "description": "The skill's name."},
        "args": {"type": "string", "description": "What to apply it to."},
    }
    descriptor = ToolDescriptor(
        name="skill",
        description=f"Get the instructions of a skill, and then follow them. The skills are:{listed}",
        input_schema={"type": "object", "properties": properties, "required": ["skill"]},
        capabilities=ToolCapabilities(emits_progress=False, emits_observer_text=False, background_safe=True),
    )
    return Tool(descriptor, execute)
