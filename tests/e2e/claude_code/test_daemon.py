"""A scaffolded cortex-sdk plugin, through `cortex-ref daemon`, in the real host."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from e2e.claude_code.driving import host_for
from hookproof.hosts.claude_code.real.journal import Use, UserAction
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld
from hookproof.sandbox.toolchain import runtime_of
from support import plugin_with

pytestmark = [pytest.mark.real_host, pytest.mark.real_host_short]

PROGRAM = Path(sys.executable).with_name("cortex-ref")
PREFIX = "mcp__plugin_probe_cortex__"


def test_the_host_calls_a_tool_and_gets_a_changed_one_without_a_restart(lab, tmp_path):
    servers = {"mcpServers": {"cortex": {"command": str(PROGRAM), "args": ["daemon"]}}}
    host = host_for(plugin_with(tmp_path / "probe", {}, {".mcp.json": json.dumps(servers)}), lab)
    host.toolchain = replace(host.toolchain, runtimes=host.toolchain.runtimes | {*runtime_of(PROGRAM.parent)})
    with host.session(HookScenario("daemon", [], HookWorld(mcp_fakes={}))) as session:
        home = session.driver.setting.places.home

        def cortex_ref(*words):
            env = {"PATH": os.environ["PATH"], "HOME": str(home)}
            subprocess.run([PROGRAM, *words], cwd=tmp_path, env=env, check=True)

        def offered():
            """The daemon's tools, by the host's own account at the start of a turn."""
            session.run(turn := UserAction())
            [init] = (message for _, message in turn.messages if message.get("subtype") == "init")
            return [name.removeprefix(PREFIX) for name in init["tools"] if name.startswith(PREFIX)]

        def wait_for(*tools):
            for _ in range(100):
                if offered() == [*tools]:
                    return
                session.driver.wait(lambda: False, at_most=0.3)
            pytest.fail(f"the host offers {offered()}")

        def told_to_the_model(tool, **arguments):
            session.run(turn := UserAction(uses=[Use(PREFIX + tool, arguments, decision="allow")]))
            return "\n".join(turn.questions[-1].news)

        cortex_ref("--new-process-plugin", "hello")
        cortex_ref("plugin", "install", "cortex-plugin-hello")
        wait_for("hello")
        launch, daemons = session.driver.launch, processes_of_the_daemon(session)
        assert "an echo from the plugin" in told_to_the_model("hello", input="an echo from the plugin")

        installed = home / ".cortex/sdk-ref/plugins/hello"
        (installed / "bin/hello-tool").write_text("#!/bin/sh\ncat >/dev/null\necho '\"the changed tool\"'\n")
        head, tool = (installed / "manifest.toml").read_text().split("[[native.tools]]")
        tool = tool.replace('name = "hello"', 'name = "greet"')
        (installed / "manifest.toml").write_text(f"{head}[[native.tools]]{tool}")
        wait_for("greet")  # the host asks again only because the daemon announces it
        assert "the changed tool" in told_to_the_model("greet", input="x")
        assert "No such tool" in told_to_the_model("hello", input="x")
        assert session.driver.launch is launch and processes_of_the_daemon(session) == daemons != []


def processes_of_the_daemon(session):
    return [process.pid for process in session.driver.box.processes() if process.argv[-1:] == ("daemon",)]
