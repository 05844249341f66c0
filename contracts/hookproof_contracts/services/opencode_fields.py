"""Sessions in which each name, tool argument and attachment that an OpenCode plugin gets holds a span."""

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.scenario import IMAGE, Compact, Delete, Open, OpenCodeWorld, ToolCall, Turn
from hookproof_contracts.services.opencode import EVERY_HOOK, PROMPT, REPORT, OpenCodeCase
from hookproof_contracts.services.planting import Planter

_TOOLS = ("bash", "write", "read", "edit", "glob", "grep", "task", "todowrite")


def cases(planter: Planter) -> list[OpenCodeCase]:
    calls = [
        ToolCall(
            tool,
            planter.everywhere(facts.recorded(f"{facts.AFTER}.{tool}")[0]["args"], f"the tool {tool}"),
            f"{REPORT} {planter.span(f'the result of {tool}')}",
        )
        for tool in _TOOLS
    ]
    name = planter.span("an attachment's name", is_name=True, near="filename")
    turn = Turn([PROMPT, {**IMAGE, "filename": f"a{name}.png"}], calls)
    return [
        OpenCodeCase("private spans in every field", [Open(), turn, Compact(), Delete()]),
        *(
            OpenCodeCase(name, EVERY_HOOK, world=OpenCodeWorld(**own))
            for name, own in planter.worlds().items()
        ),
    ]
