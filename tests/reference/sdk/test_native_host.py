"""The native boundary, with real shared libraries."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cortex_ref.memory.errors import Invalid
from cortex_ref.sdk import native
from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.host import Host
from cortex_ref.sdk.wire_types import Invocation
from hookproof import check
from support import problems

needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="cc is not on PATH")


def test_the_layout_is_the_abis():
    assert [ctypes.sizeof(kind) for kind in (native.Buffer, native.HostApi, native.PluginApi)] == [24, 4, 64]


@needs_cc
def test_context_media_effects_and_restart(example, home, host, notices):
    home.install(source := example("native-c"))
    context = host.call("native-c", "context", {}, Invocation(actor='é"', execution_scope="background"))
    wanted = {"tool_name": "context", "actor": 'é"', "execution_scope": "background"}
    assert json.loads(context.output).items() >= wanted.items()
    assert host.call("native-c", "badge", {}).media[0].media_type == "image"
    assert host.tools("native-c")[1].capabilities.effects[0].kind == "generate_media"

    home.install(source)
    assert host.call("native-c", "badge", {}).output == "Made a badge."
    assert len(notices) == 1 and "restart" in notices[0]
    with pytest.raises(BrokenPlugin, match="restart"):
        Host(home.plugins.parent).tools("native-c")


@needs_cc
def test_each_buffer_is_freed_once_even_if_it_is_not_utf8_and_the_plugin_dropped_once(example, home, capfd):
    code = (source := example("native-c")) / "src/plugin.c"
    traced = code.read_text().replace(
        "{ free(buffer.ptr); }", '{ fputs("free ", stderr); free(buffer.ptr); }'
    )
    traced = traced.replace(
        "int32_t cortex", 'static void drop(void *p) { fputs("drop", stderr); }\nint32_t cortex'
    )
    code.write_text(traced.replace("tool_execute, free,", "tool_execute, drop,").replace("Made a", "\\xff "))
    home.install(source)
    with Host(home.plugins.parent) as host, pytest.raises(BrokenPlugin, match="UTF-8"):
        host.call("native-c", "badge", {})
    assert capfd.readouterr().err == "free " * 4 + "drop"  # the info, two descriptors and the result


@needs_cc
def test_a_library_that_prints_and_crashes_spoils_neither_the_json_nor_the_exit_code(example, home):
    code = (source := example("native-c")) / "src/plugin.c"
    drop = 'static void drop(void *p) { puts("noise"); if (getenv("CRASH")) abort(); }\nint32_t cortex'
    text = code.read_text().replace("int32_t cortex", drop)
    code.write_text(text.replace("tool_execute, free,", "tool_execute, drop,"))
    home.install(source)
    argv = [Path(sys.executable).with_name("cortex-ref"), "plugin", "call", "native-c", "badge"]
    for more, exit, said in (({}, 0, "noise"), ({"CRASH": "1"}, 1, "SIGABRT")):
        env = {**os.environ, "CORTEX_SDK_HOME": str(home.plugins.parent), **more}
        ran = subprocess.run(argv, env=env, cwd=source, capture_output=True, text=True)
        assert (ran.returncode, json.loads(ran.stdout)["output"]) == (exit, "Made a badge.")
        assert said in ran.stderr


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not on PATH")
def test_the_rust_example_is_built_installed_called_and_checked(example, home, host):
    source = example("native-rust")
    with pytest.raises(Invalid, match="cargo build --release"):
        home.install(source)
    subprocess.run(
        ["cargo", "build", "--release", "--offline", "-q", "--target-dir", "target"], cwd=source, check=True
    )
    home.install(source)
    assert [host.call("native-rust", "count", {}).output for _ in range(2)] == ["1", "2"]
    assert problems(check([source])) == []
