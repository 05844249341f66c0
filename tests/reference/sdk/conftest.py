import shutil
from pathlib import Path

import pytest

import cortex_ref.sdk
from cortex_ref.sdk.home import SdkHome
from cortex_ref.sdk.host import Host
from support import write_files

MANIFEST = """name = "p"
version = "1.0.0"
description = "d"
cortex_version = "1.5.0"
capabilities.provides = ["tools"]

[[native.tools]]
name = "t"
description = "d"
command = "lib/tool"
input_schema = { type = "object", properties = { n = { type = "integer" } } }
"""


@pytest.fixture
def plugin(tmp_path):
    """Writes a plugin whose tool is a shell script, unless the text has a #! line of its own."""

    def write(script="echo '\"hi\"'", settings="", files=None, folder="plugin"):
        tool = script if script.startswith("#!") else f"#!/bin/sh\n{script}\n"
        return write_files(
            tmp_path / folder, {"manifest.toml": MANIFEST + settings, "lib/tool": tool, **(files or {})}
        )

    return write


@pytest.fixture
def home(tmp_path):
    return SdkHome.at(tmp_path / "home", {})


@pytest.fixture
def notices():
    return []


@pytest.fixture
def host(home, notices):
    environment = {"PATH": "/usr/bin:/bin", "SHOWN": "1", "HIDDEN": "2"}
    with Host(home.plugins.parent, environment, notices.append) as running:
        yield running


@pytest.fixture
def example(tmp_path):
    return lambda name: shutil.copytree(
        Path(cortex_ref.sdk.__file__).with_name("examples") / name, tmp_path / name
    )
