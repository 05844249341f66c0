"""The daemon in the stateless era, where a client subscribes to changes. The contracts shake hands."""

import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.shared.subscriptions import PromptsListChanged, ToolsListChanged

from hookproof_contracts.cortex.daemon.plugins import SKILL


def test_a_subscriber_hears_of_an_install(plugins, environment):
    program = str(Path(sys.executable).with_name("cortex-ref"))

    async def talk():
        async with Client(StdioServerParameters(command=program, args=["daemon"], env=environment)) as client:
            assert (await client.list_tools()).tools == []
            async with client.listen(tools_list_changed=True, prompts_list_changed=True) as events:
                plugins.install("notes", {"note": "one"}, {"skills/review/SKILL.md": SKILL})
                with anyio.fail_after(120):
                    heard = [await anext(events) for _ in range(2)]
            assert heard == [ToolsListChanged(), PromptsListChanged()]
            assert [tool.name for tool in (await client.list_tools()).tools] == ["note", "skill"]
            assert (await client.call_tool("note", {})).content[0].text == "one"
            plugins.manifest_file("notes").write_text("name =")
            with pytest.raises(MCPError, match=r"(?s)there are: note, skill.*old tools stay.*not TOML"):
                await client.call_tool("newer", {})

    anyio.run(talk)
