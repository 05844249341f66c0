"""Which lines of a command hook ran, and that measuring changes nothing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.coverage.marked import assert_as_marked
from hookproof.coverage import meter
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.claude_code.real.host import RealHost
from hookproof.hosts.command_hooks.scenario import HookScenario, Turn
from hookproof.model.scenario import Event
from support import ISOLATIONS, needs_bun, plugin_with

ROOT = '"${CLAUDE_PLUGIN_ROOT}"'
needs_uv = pytest.mark.skipif(not shutil.which("uv"), reason="uv is not on PATH")

BASH = {
    "hook.sh": r"""#!/usr/bin/env bash
set -euo pipefail # ran
cd "$(dirname "$0")" # ran
source ./lib.sh # ran
source ./idle.sh # ran
tidy() {
    echo tidied # ran
}
trap tidy EXIT # ran
cd / # ran
input=$( # ran
    cat
    printf '\n'
    true
)
if [[ -z $input ]]; then # ran
    printf 'nothing' # missed
    exit 1 # missed
elif (( ${#input} > 5 )) && # ran
    [ -n "$input" ]; then # ran
    cat <<TEXT | tr a b # ran
a here-document
TEXT
else
    cat <<TEXT # missed
another
TEXT
fi
case $input in # ran
*Stop*)
    words=( # ran
        one two
    )
    ;;
*Start*) echo started ;; # missed
*)
    : # missed
    ;;
esac
printf '%s\n' "first # ran
second" \
    third | while read -r word; do # ran
    (
        used "$word" >/dev/null # ran
    )
done
for word in "${words[@]}"; do # ran
    export LAST=$word # ran
done
for ((n = 0; n < 0; n++)); do # ran
    unused # missed
done
true || # ran
    bash "$CLAUDE_PLUGIN_ROOT/never.sh" # missed
exit 0 # ran
echo late # missed
""",
    "lib.sh": """used() {
    local word=$1 # ran
    echo "$word" # ran
}
unused() { echo no; } # missed
""",
    "idle.sh": "idle() {\n    : # missed\n}\n",
    "never.sh": "echo never # missed\n",
}
PYTHON = {
    "hook.py": '''"""A docstring."""
import functools, json, os, sys, threading # ran
import helper # ran

@functools.cache # ran
def unused( # ran
    first,
):
    global event
    local: int
    import never # missed

def in_thread(): # ran
    print("thread", flush=True) # ran

event = json.load( # ran
    sys.stdin
)
try: # ran
    event["absent"] # ran
    print("present") # missed
except KeyError: # ran
    helper.used() # ran
if not event: # ran
    unused(1) # missed
elif event: # ran
    (thread := threading.Thread(target=in_thread)).start() # ran
else:
    pass # missed
thread.join() # ran
os._exit(0) # ran
print("late") # missed
''',
    "helper.py": "import decimal # ran\ndef used(): # ran\n    return 1 # ran\n",
    "never.py": "print('never') # missed\n",
}
COMMONJS = {
    "hook.cjs": """#!/usr/bin/env node
"use strict";
const helper = require("./helper.cjs"); // ran
const wide = "😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀 é"; // ran
function unused() {
  require("./never.cjs"); // missed
}
process.on("exit", () => { // ran
  console.log("bye"); // ran
});
async function main() {
  await new Promise((resolve) => setTimeout(resolve, 400)); // ran
  const later = () => { // ran
    return 1; // missed
  };
  if (!wide) { // ran
    unused(); // missed
  } else if (helper.used()) { // ran
    process.exit(0); // ran
  }
  console.log("late"); // missed
}
main(); // ran
""",
    "helper.cjs": "exports.used = () => { // ran\n  return 1; // ran\n}; \n",
    "never.cjs": "console.log('never'); // missed\n",
}
MODULES = {
    "hook.mjs": """import { used } from "./helper.mjs";
for (let n = 0; n < 2; n++) // ran
  switch (used(n)) { // ran
    case 5:
      break; // missed
    default:
      console.log(n); // ran
  }
""",
    "helper.mjs": """export const one = 1; // ran
export function used(n) {
  return n; // ran
}
export function unused() {
  throw new Error("no"); // missed
}
""",
}


def play(root, command, files, isolation=None):
    plugin_with(root, {"Stop": command}, files)
    with Lab(isolation) as lab:
        host = SimulatedHost(load(next(discover(str(root)))), lab)
        return host.play(HookScenario("test", [Event("Stop")]))


@pytest.mark.parametrize("isolation", ISOLATIONS)
@pytest.mark.parametrize(
    ("program", "files"), [("", BASH), ("python3", PYTHON), ("node", COMMONJS), ("node", MODULES)]
)
def test_each_line_is_told_exactly(program, files, isolation, tmp_path):
    unrelated = {"other.py": "print(1)\n", "tests/test_hook.py": "print(1)\n"}
    trace = play(tmp_path, f"{program} {ROOT}/{next(iter(files))}", files | unrelated, isolation)

    [run] = trace.runs
    assert (run.completed.exit, run.completed.stderr, run.reached) == (0, "", True)
    assert_as_marked(trace.coverage, files)
    assert run.covered == trace.coverage.covered


@pytest.mark.real_host
@pytest.mark.parametrize(("program", "files"), [("", BASH), ("python3", PYTHON), ("node", COMMONJS)])
def test_the_real_host_gives_the_same_lines(program, files, tmp_path):
    plugin_with(tmp_path, {"Stop": f"{program} {ROOT}/{next(iter(files))}"}, files)
    with Lab(host="real") as lab:
        trace = RealHost(load(next(discover(str(tmp_path)))), lab).play(HookScenario("test", [Turn("Go")]))

    assert [run.reached for run in trace.runs] == [True]
    assert_as_marked(trace.coverage, files)


def other_pythons():
    """Those that a version manager keeps beside ours. 3.12 and later are followed through sys.monitoring."""
    return sorted(Path(sys.base_prefix).parent.glob("3.1[02-9]*/bin"))


@pytest.mark.parametrize("folder", other_pythons(), ids=lambda folder: folder.parent.name)
def test_other_pythons_give_the_same_lines(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(folder), prepend=":")

    assert_as_marked(play(tmp_path, f"python3 {ROOT}/hook.py", PYTHON).coverage, PYTHON)


@needs_uv
def test_python_is_measured_under_uv(tmp_path):
    assert_as_marked(play(tmp_path, f"uv run --offline {ROOT}/hook.py", PYTHON).coverage, PYTHON)


@pytest.mark.parametrize("suffix", ["mts", "cts"])
def test_typescript_is_measured_where_node_strips_its_types(suffix, tmp_path):
    if subprocess.check_output(["node", "-p", "process.features.typescript"]) != b"strip\n":
        pytest.skip("this Node runs no TypeScript")
    source = "type A = 1\nconst n: A = 1 // ran\nif (!n) { // ran\n  void n // missed\n}\n"
    files = {f"hook.{suffix}": source}

    assert_as_marked(play(tmp_path, f"node {ROOT}/hook.{suffix}", files).coverage, files)


def test_what_a_loader_compiles_is_reached_and_not_measured(tmp_path):
    loader = 'require.extensions[".ts"] = (module, file) => module._compile("console.log(1)", file)\n'
    files = {"loader.cjs": loader, "hook.ts": "const n: number = 1\nconsole.log(n)\n"}
    trace = play(tmp_path, f"node -r {ROOT}/loader.cjs {ROOT}/hook.ts", files)

    assert trace.runs[0].reached and "a loader compiles it" in trace.coverage.unmeasured["hook.ts"]


def test_a_killed_hook_keeps_its_lines(tmp_path):
    files = {
        "hook.sh": f"python3 {ROOT}/hook.py # ran\nkill -9 $$ # ran\necho late # missed\n",
        "hook.py": "import os # ran\nos.kill(os.getpid(), 9) # ran\nprint() # missed\n",
    }

    assert_as_marked(play(tmp_path, f"bash {ROOT}/hook.sh", files).coverage, files)


def test_stray_text_among_the_notes_is_passed_over(tmp_path):
    strays = r"""{"file": "/\ud800", "ranges": [], "added": 0}""" + '\n{"file": 1}\n[\n1 \0\nx y\n'
    files = {
        "hook.sh": f'cd "$HOOKPROOF_NOTES" # ran\ntee -a {{bash,numbered,v8}}.lines <{ROOT}/strays # ran\n'
    }

    assert_as_marked(play(tmp_path, f"bash {ROOT}/hook.sh", files | {"strays": strays}).coverage, files)


SAYS = {"hook.sh": "echo hello\n"}
FAILING_RUNNER = {"hook.ts": "console.log(1)\n"}
NEEDS_PACKAGE = '# /// script\n# dependencies = ["absent"]\n# ///\nprint(1)\n'


@pytest.mark.parametrize(
    ("command", "files", "reached"),
    [
        ("echo hello", {}, True),
        ("python3 -c 'print(1)'", {}, True),
        (f"sh {ROOT}/hook.sh", SAYS, True),
        (f"env -i bash {ROOT}/hook.sh", SAYS, None),
        (f"python3 -I {ROOT}/hook.py", {"hook.py": "print(1)\n"}, None),
        (f"perl {ROOT}/hook.pl", {"hook.pl": "print 1;\n"}, None),
        ("grep -q setup.py || true", {"setup.py": "print(1)\n"}, None),
        (f"{ROOT}/tool", {"tool": None}, None),
        (f"bash {ROOT}/hook.sh", {"hook.sh": "if then\n"}, True),
        (f"python3 {ROOT}/hook.py", {"hook.py": "def (\n"}, True),
        (f"node {ROOT}/hook.js", {"hook.js": "function (\n"}, True),
        (f"node {ROOT}/hook.mjs", {"hook.mjs": "import 'absent'\n"}, True),
        (f"node {ROOT}/missing.js", {}, False),
        (f"python3 {ROOT}/missing.py || true", {}, False),
        (f"{ROOT}/missing.sh", {}, False),
        (f"{ROOT}/hook.sh", SAYS, False),
        (f"{ROOT}/hook.sh", {"hook.sh": "#!/bin/sh\r\necho hello\r\n"}, False),
        (f"true || sh {ROOT}/hook.sh", SAYS, False),
        (f"absent-runner {ROOT}/hook.ts || true", FAILING_RUNNER, False),
        (f"npx --offline absent-runner {ROOT}/hook.ts || true", FAILING_RUNNER, False),
        (f"node --import absent-loader {ROOT}/hook.ts", FAILING_RUNNER, False),
        pytest.param(f"uv run --offline {ROOT}/hook.py", {"hook.py": NEEDS_PACKAGE}, False, marks=needs_uv),
        pytest.param(f"bun {ROOT}/hook.ts", FAILING_RUNNER, True, marks=needs_bun),
    ],
)
def test_a_run_says_whether_the_plugins_code_started(command, files, reached, tmp_path):
    if "tool" in files:
        shutil.copy(shutil.which("true"), tmp_path / "tool")
        files = {}

    assert play(tmp_path, command, files).runs[0].reached is reached


def test_a_wrapper_is_reached_and_the_script_that_it_never_started_is_missed(tmp_path):
    files = {
        "run.sh": f"absent-runner {ROOT}/main.js || true # ran\n",
        "main.js": "console.log(1); // missed\n",
    }
    trace = play(tmp_path, f"bash {ROOT}/run.sh", files)

    assert trace.runs[0].reached
    assert_as_marked(trace.coverage, files)


@pytest.mark.parametrize(
    ("program", "file", "source", "why"),
    [
        ("sh", "hook.sh", "echo hello\n", "`sh` runs it"),
        ("python3 -I", "hook.py", "print(1)\n", "not by a"),
        ("perl", "hook.pl", "print 1;\n", "no tracer for its language"),
        ("node", "hook.js", "void 0;" * 1000, "minified"),
        ("node", "hook.js", "void 0;\n" * 70_000, "too large"),
        ("", "tool", b"\x7fELF\0", "compiled program"),
        ("bash", "hook.sh", "trap : DEBUG\necho hello\n", "DEBUG or RETURN trap"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_cannot_be_measured_has_a_reason_and_no_figure(program, file, source, why, tmp_path):
    coverage = play(tmp_path, f"{program} {ROOT}/{file}", {file: source}).coverage

    assert why in coverage.unmeasured[file] and not coverage.lines


@pytest.mark.parametrize(
    ("program", "source"),
    [
        ("bash", 'echo "$_"; echo one two; echo "$_"; f() { echo "$_"; }; : three; f'),
        ("bash", 'false | true; echo "${PIPESTATUS[*]} $?"; false; echo $?; ! true; exit'),
        ("bash", '[[ abc =~ (b)c ]]\necho "${BASH_REMATCH[1]}"'),
        ("bash", "set -eux\nf() { echo one; }\nf\nx=$(f)\nset +x\necho $absent"),
        ("bash", "set -eE\ntrap 'echo \"$BASH_COMMAND $LINENO $?\"' ERR\ntrap 'echo $?' EXIT\n(exit 3)"),
        ("bash", "g() { echo g; }\nf() { :; trap 'echo left' RETURN; g; echo f; }\nf\ng"),
        ("bash", "trap 'echo \"$BASH_COMMAND\"' DEBUG\nf() { echo f; }\nf"),
        ("bash", "set -ev\necho one\necho two"),
        ("bash", "set -aC; printf() { echo mine; }\nenv | grep -c ^hookproof_; exec 2>&-\necho done"),
        ("bash", "x=$(head -c 3000000 /dev/zero | tr '\\0' a)\n: $x\necho ${#_}"),
        ("bash", "for ((n = 0; n < 50000; n++)); do :; done\necho $n $_"),
        ("python3", "import json, warnings\nimport xml.absent"),
        ("python3", "import sys\nsys.stdout.write('a')\nraise SystemExit(3)"),
        ("node", "process.on('exit', () => process.exit(4)); console.log(process.listenerCount('exit'))"),
        ("node", "setTimeout(() => { throw new Error('late') })"),
    ],
)
def test_measuring_changes_neither_output_nor_exit_code(program, source, tmp_path, monkeypatch):
    def outcome():
        trace = play(tmp_path, f"{program} {ROOT}/hook", {"hook": source})
        done = trace.runs[0].completed
        return trace.runs[0].reached, trace.masked(done.stdout), trace.masked(done.stderr), done.exit

    reached, *measured = outcome()
    monkeypatch.setattr(meter, "IS_ON", False)

    assert reached and [None, *measured] == [*outcome()]
