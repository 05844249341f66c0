"""The process boundary: protocol, environment, limits and hot reload."""

import json
import sys
import time

import psutil
import pytest

from cortex_ref.memory.errors import NotFound
from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.protocol import decode

PYTHON = f"'{sys.executable}' -S -c"
SPIN = "import time\nwhile time.process_time() < 0.4: pass"


@pytest.fixture
def call(plugin, home, host):
    def installed_and_called(script, settings="", given=None):
        home.install(plugin(script, settings))
        return host.call("p", "t", given or {})

    return installed_and_called


@pytest.mark.parametrize(
    ("stdout", "output", "is_error"),
    [
        (" \n", "", False),
        ('"text"', "text", False),
        ('{"output": "a", "is_error": true, "more": 1}', "a", True),
        ('{"output": "a", "is_error": "true"}', "a", False),
    ],
)
def test_answers(stdout, output, is_error):
    assert decode(stdout).model_dump() == {"output": output, "is_error": is_error, "media": []}


@pytest.mark.parametrize(
    "stdout", ["text", '"a" "b"', "[]", "{}", '{"output": 2}', '"\\ud800"', '{"output": "", "media": [{}]}']
)
def test_answers_outside_the_protocol(stdout):
    with pytest.raises(BrokenPlugin):
        decode(stdout)


def test_half_a_surrogate_pair_is_named():
    with pytest.raises(BrokenPlugin, match=r"on stdout, a string holds \\ud83d, half"):
        decode('{"output": "\\ud83d"}')


def test_media_is_apart_from_the_text():
    image = {"media_type": "image", "mime_type": "image/png", "url": "a.png"}
    result = decode(json.dumps({"output": "a", "media": [image]}))
    assert (result.output, result.media[0].url) == ("a", "a.png")


def test_the_request_is_one_line_and_a_failed_exit_gives_its_stderr(call):
    result = call("cat >&2; echo '\"lost\"'; exit 1", given={"a": "é"})
    assert result.is_error and result.output == '{"tool":"t","input":{"a":"é"}}'


def test_input_that_breaks_the_schema_never_reaches_the_tool(call):
    result = call("echo '\"reached\"'", given={"n": "1"})
    assert result.is_error and "$.n" in result.output


def test_only_declared_variables_and_literal_arguments_arrive(call):
    settings = 'inherit_env = ["SHOWN", "UNSET"]\nenv = { OWN = "3" }\nargs = ["$SHOWN;"]'
    assert call('echo "\\"$SHOWN,$HIDDEN,$OWN,$1\\""', settings).output == "1,,3,$SHOWN;"


def test_pipes_are_served_in_both_directions_at_once(call):
    script = """printf '"'; head -c 300000 /dev/zero | tr '\\0' x; cat >&2; printf '"'"""
    assert len(call(script, "timeout_secs = 60", {"a": "y" * 300_000}).output) == 300_000


@pytest.mark.parametrize(
    ("script", "setting"),
    [
        ("sleep 100", "timeout_secs = 1"),
        ("yes", "max_output_bytes = 1000"),
        ("yes >&2", "max_output_bytes = 1000"),
        # No one of these processes passes the limit by itself.
        (
            f"for i in 1 2 3; do {PYTHON} 'import time; a = b\"x\" * 2**25; time.sleep(100)' & done; wait",
            "max_memory_bytes = 80000000",
        ),
        (
            f"for i in 1 2 3 4; do {PYTHON} '{SPIN}'; done; sleep 100",
            "max_cpu_secs = 1",
        ),
    ],
)
def test_a_limit_holds_for_every_process_and_ends_them_all(script, setting, call, tmp_path):
    result = call(f"sleep 100 & echo $! > '{tmp_path}/pid'\n{script}", setting)
    assert result.is_error and setting.split()[0] in result.output
    pid, due = int((tmp_path / "pid").read_text()), time.monotonic() + 30
    while any(p.pid == pid and p.info["status"] != "zombie" for p in psutil.process_iter(["status"])):
        assert time.monotonic() < due


def test_a_child_that_holds_the_output_does_not_hold_the_call(call):
    assert call("sleep 1000 & echo '\"done\"'").output == "done"


def test_a_command_that_is_relinked_outside_is_not_run(call, home, host):
    call("true")
    (tool := home.folder("p") / "lib/tool").unlink()
    tool.symlink_to("/bin/true")
    with pytest.raises(BrokenPlugin, match="outside"):
        host.call("p", "t", {})


def test_hot_reload(call, home, host, notices):
    call("echo '\"hi\"'", "")
    manifest = home.folder("p") / "manifest.toml"
    edited = manifest.read_text().replace('name = "t"', 'name = "u"')
    manifest.write_text(edited)
    assert host.call("p", "u", {}).output == "hi"
    with pytest.raises(NotFound):
        host.call("p", "t", {})

    manifest.write_text(edited + "oops = 1")
    assert [host.call("p", "u", {}).output for _ in range(2)] == ["hi", "hi"]
    assert len(notices) == 1 and "old tools stay" in notices[0] and "oops" in notices[0]

    manifest.write_text('trust = "disabled"\n' + edited)
    assert host.tools("p") == []
    manifest.write_text('capabilities.network = ["a.test"]\n' + edited)
    assert [effect.kind for effect in host.tools("p")[0].capabilities.effects] == [
        "network_request",
        "run_process",
    ]
