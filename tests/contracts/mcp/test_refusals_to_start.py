"""Why a server gave no answer is found by experiment, whatever it says."""

import json

import pytest

from hookproof import check
from hookproof_fixtures.broken import examples
from support import plugin_with, problems

SOUND = examples("mcp")[0]._base()["sound.py"]
OWN = {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/main.py"]}
RUST_PANIC = """#!/bin/sh
exec python3 -c "import os, sys; sys.stderr.write('''thread 'main' panicked at server.rs:1:5:
index out of bounds
''' + ('stack backtrace:' if os.environ.keys() & {'RUST_' 'BACKTRACE'} else
'note: run with RUST_' 'BACKTRACE=1 environment variable to display a backtrace')); sys.exit(101)"
"""


def plugin(root, code, server=OWN, **files):
    main = f"import os, sys, sound\n{code}\nsound.Server().run()\n"
    declared = {".mcp.json": json.dumps({"mcpServers": {"acme": server}}), "sound.py": SOUND, "main.py": main}
    plugin_with(root, {}, declared | files)
    return root


def untested(root, isolation=None):
    return list(check([root], only=["mcp.*"], isolation=isolation).targets[0].untested)


@pytest.mark.parametrize(
    ("code", "lacks"),
    [
        ('os.environ["ACME_TOKEN"]', "`ACME_TOKEN`"),
        ('os.getenv("COLOUR")\nif not os.getenv("PGHOST"): sys.exit("Kein Zugang")', "`PGHOST`"),
        ('os.environ["A_KEY"], os.environ["B_KEY"]', "`A_KEY`, `B_KEY`"),
        (
            'name = "_".join(["ACME", "KEY"])\nif name not in os.environ: sys.exit(name + " fehlt")',
            "`ACME_KEY`",
        ),
        ('sys.exit("rejected" if os.getenv("ACME_KEY") else "absent")', "`ACME_KEY`"),
    ],
)
def test_a_lacking_variable_is_one_blocked_result(code, lacks, tmp_path):
    [result] = problems(report := check([plugin(tmp_path, code)], suites=["mcp"]))

    assert (result.contract, result.status) == ("mcp.start", "blocked")
    assert f"without {lacks}:" in result.message and "[mcp.env]" in result.fix
    assert not report.counts["pass"]


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ('sys.exit("could not parse token stream")', "fail"),
        ('sys.exit("ACME_TOKEN is missing, please set it")', "fail"),
        ('os.getenv("ACME_TOKEN")\n1 / 0', "fail"),
        ('if path := os.getenv("ACME_CONFIG"): open(path)\n1 / 0', "fail"),
        ('if not os.path.exists(os.path.expanduser("~/.acme")): sys.exit("Bitte zuerst koppeln")', "blocked"),
        ("import no_such_sdk", "blocked"),
    ],
)
def test_words_alone_excuse_nothing(code, status, tmp_path):
    [result] = problems(check([plugin(tmp_path, code)], suites=["mcp"]))
    assert (result.contract, result.status) == ("mcp.start", status)


def test_a_panic_is_no_want_of_a_backtrace(tmp_path):
    root = plugin(tmp_path, "", {"command": "${CLAUDE_PLUGIN_ROOT}/server"}, server_=RUST_PANIC)
    (root / "server_").rename(root / "server").chmod(0o755)

    [result] = problems(check([root], suites=["mcp"]))
    assert (result.contract, result.status) == ("mcp.start", "fail")


def test_another_contract_is_blocked_where_mcp_start_is_left_out(tmp_path):
    assert check([plugin(tmp_path, "import no_such_sdk")], only=["mcp.tools.call"]).exit_code == 127


@pytest.mark.parametrize(
    ("server", "why", "is_reported"),
    [
        ({"type": "http", "url": "https://acme.invalid/mcp"}, "remote", False),
        ({"command": "no-such-program"}, "`no-such-program`", False),
        ({**OWN, "args": ["${CLAUDE_PLUGIN_ROOT}/absent.py"]}, "does not start", True),
    ],
)
def test_a_server_that_did_not_run_is_untested(server, why, is_reported, tmp_path):
    [part] = untested(plugin(tmp_path, "", server))
    assert (part.what, why in part.why, part.is_reported) == ("the server `acme`", True, is_reported)


def test_tools_that_portable_withholds_are_untested(tmp_path):
    assert untested(plugin(tmp_path / "read-only", ""), "portable") == []
    [part] = untested(plugin(tmp_path / "other", 'del sound.TOOLS[0]["annotations"]'), "portable")
    assert part.what == "the tool `count` of the server `acme`" and "--mcp-call" in part.why


@pytest.mark.parametrize(("lookup", "faults"), [('os.environ["ACME_KEY"]', 0), ('{}["ACME_KEY"]', 1)])
def test_a_tool_lacks_a_variable_only_if_a_value_helps(lookup, faults, tmp_path):
    code = f"count = sound.Server.count\nsound.Server.count = lambda *given: {lookup} and count(*given)"
    root = plugin(tmp_path, code)

    assert len(problems(check([root], only=["mcp.tools.call"]))) == faults
    assert ["needs `ACME_KEY`" in part.why for part in untested(root)] == [True] * (1 - faults)
