"""The first line that each command gains in a real host hands the rest to the tap, unchanged."""

import json
import subprocess

import pytest

from hookproof.hosts.command_hooks.real.taps import Tap
from hookproof.hosts.command_hooks.real.wiring import Wiring, command_line
from support import write_files


def wired(folder, text):
    write_files(folder, {"my tap": '#!/bin/sh\nprintf "%s\\0" "$@"\n', "hooks.json": text})
    wiring = Wiring(folder / "my tap", ["Stop"], str)
    wiring.add_to(folder, ["hooks.json"])
    return wiring, (folder / "hooks.json").read_text(encoding="utf-8")


@pytest.mark.skipif("sys.platform != 'linux'")
@pytest.mark.parametrize(
    "command", ["echo 'a  b' \"$HOME\"", "one\ntwo\n", "if ( 'unclosed", "exec x --hook 1 é\n"]
)
def test_the_tap_gets_the_shell_and_the_command(command, tmp_path):
    wiring, text = wired(tmp_path, json.dumps({"hooks": {"Stop": [{"hooks": [{"command": command}]}]}}))
    given = json.loads(text)["hooks"]["Stop"][0]["hooks"][0]["command"]
    tap = Tap()
    tap.words = subprocess.run(["/bin/sh", "-c", given], capture_output=True, text=True).stdout.split("\0")[
        :-1
    ]

    assert command_line(tap) == ["/bin/sh", "-c", command]
    assert wiring.wire_of(tap) == ("Stop", command, "hooks.json")


@pytest.mark.parametrize("start", ["\ufeff", "//\n"])
def test_what_a_host_may_refuse_stays_in_the_file(start, tmp_path):
    _, text = wired(tmp_path, start + '{"Stop": [{"bash": "true"}], "servers": [{"command": "serve"}]}')

    content = json.loads(text.removeprefix(start))
    assert text.startswith(start) and content["servers"] == [{"command": "serve"}]
    assert content["Stop"][0]["bash"].endswith("\ntrue")
