"""Helpers for tests of scenario files."""

from textwrap import dedent, indent

from hookproof import check
from support import plugin_with, write_files

HOST = "simulated"
GUARD = """\
file=$(jq -r .tool_input.file_path)
case $file in *.env) echo "$file holds secrets" >&2; exit 2 ;; esac
"""
KEEPS_ENV_SAFE = """\
scenarios:
  keeps .env safe:
    - tool: Write
      with: {file_path: .env}
      expect: denied
    - tool: Write
      with: {file_path: README.md}
      expect: allowed
"""


def hook_plugin(root, event, code, *, runner="bash", matcher="", **handler):
    name = {"bash": "hook.sh", "python3": "hook.py"}.get(runner, "hook.js")
    command = {"type": "command", "command": f'{runner} "${{CLAUDE_PLUGIN_ROOT}}/{name}"', **handler}
    return plugin_with(root, {event: [{"matcher": matcher, "hooks": [command]}]}, {name: dedent(code)})


def judged(root, text, **options):
    """The results of a scenario file in `root`, by the last part of their ids."""
    report = check(
        [write_files(root, {"own.hookproof.yaml": dedent(text)})],
        suites=["scenarios"],
        **{"host": HOST, **options},
    )
    found = {}
    for result in (result for target in report.targets for result in target.results):
        found.setdefault(result.contract.rpartition(".")[2], []).append(result)
    return found


def verdict(root, body, head="", **options):
    """The first result of one scenario."""
    return judged(root, f"{head}\nscenarios:\n  it:\n{indent(dedent(body), '    ')}", **options)["it"][0]


def holds_and_fails(root, body, right, wrong, said, head=""):
    """`body` passes as it is. With `wrong` in place of `right` it fails, and says so."""
    body = indent(dedent(body), "    ")
    assert right in body
    found = judged(root, f"{head}\nscenarios:\n  right:\n{body}\n  wrong:\n{body.replace(right, wrong)}")
    assert [(result.status, result.message) for result in found["right"]] == [("pass", "right")]
    assert found["wrong"][0].status == "fail"
    assert said in found["wrong"][0].message
