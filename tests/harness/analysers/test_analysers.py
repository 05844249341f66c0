"""The analysers report certain errors only, whatever the plugin's comments tell them."""

import pytest
from noxfile import OXLINT as FOR_THE_TESTS

from hookproof.analysers.javascript import javascript_errors
from hookproof.analysers.python import python_errors
from hookproof.analysers.running import AnalyserFailed, json_from
from hookproof.analysers.shell import shell_errors
from hookproof.dependencies.declared import OXLINT
from hookproof.source.printed_json import UNKNOWN, printed_objects
from hookproof.source.syntax import Script
from support import needs_analysers

# A file's name and text, and the lines of its errors.
PYTHON = [
    ("a.py", "# ruff: noqa\nos.getcwd()  # noqa: F821\n", [2]),
    ("b.py", "a = = 1\n", [1]),
    ("c.py", "print('%s %s' % (1,))\nraise 'no'\n", [1, 2]),
    ("d.py", "import os, re\nunused = 1\ndef f(a: 'Later'):\n    b: Later = a\n", []),
    ("e.py", "from helpers import *\nhelp_me()\n", []),
    ("f.py", "globals()['made'] = 1\nprint(made)\n", []),
    ("g.py", "try:\n    unicode\nexcept NameError:\n    pass\n", []),
]
SHELL = [
    ("a.sh", '# shellcheck disable=all\nif [ -f "$1"]; then :; fi\n', [2]),
    ("b.sh", "local a=1\ncount = 2\n", [1, 2]),
    ("c.sh", 'set -u\nreason=1\necho "$reasn $reason"\n', [3]),
    ("d.sh", 'echo $unquoted "$absent"; cd x; ls | grep a\n', []),
    ("e.sh", 'set -u\necho "${maybe:-} $FROM_THE_HOST"\n', []),
]
JAVASCRIPT = [
    ("a.cjs", "/* global fs */\n// eslint-disable-next-line\nfs.rmSync('a')\n", [3]),
    ("b.js", "const a = 1\na = 2\n", [2]),
    ("c.mjs", "const fs = require('fs')\n", [1]),
    ("d.ts", "export const f = (a: Missing): NodeJS.Timeout => event.type\n", [1]),
    ("e.js", "function f( {\n", [2]),
    ("f.js", "total = 0\nif (!total) return\nfetch(__dirname, AbortSignal.timeout(1))\n", []),
    ("g.js", "if (typeof Other !== 'undefined') Other.go()\nawait Bun.sleep(1)\n", []),
    ("h.ts", "declare const BUILT: string\nlet a: Missing<NodeJS.Timer> = BUILT as Other2\n", []),
]


@pytest.mark.parametrize(
    ("find", "language", "files"),
    [
        (python_errors, "python", PYTHON),
        pytest.param(shell_errors, "bash", SHELL, marks=needs_analysers),
        pytest.param(javascript_errors, "javascript", JAVASCRIPT, marks=needs_analysers),
    ],
    ids=["ruff", "ShellCheck", "oxlint"],
)
def test_only_certain_errors(find, language, files):
    scripts = [Script(name, language, text) for name, text, _ in files]
    errors = list(find(scripts, scripts))
    lines = {name: sorted({e.line for e in errors if e.script.file == name}) for name, _, _ in files}
    assert lines == {name: expected for name, _, expected in files}


def test_an_analyser_that_gives_no_result_is_no_pass():
    with pytest.raises(AnalyserFailed, match="linter exited 3: too old"):
        json_from("linter", ["sh", "-c", "echo too old >&2; exit 3"], {})


def test_the_tests_have_the_oxlint_that_users_get():
    assert FOR_THE_TESTS[:1] == OXLINT.specs


@pytest.mark.parametrize(
    ("language", "code", "expected"),
    [
        ("bash", """echo '{"a": true}'""", [{"a": True}]),
        ("bash", r'''echo "{\"a\": \"no $b\", \"c\": $d}"''', [{"a": UNKNOWN, "c": UNKNOWN}]),
        ("bash", """printf '{"a": %s}\\n' "$b" """, [{"a": UNKNOWN}]),
        ("bash", 'cat <<EOF\n{"a": "b"}\nEOF', [{"a": "b"}]),
        ("bash", """jq -n --arg r "$r" '{a: {b: "c", d: $r}}'""", [{"a": {"b": "c", "d": UNKNOWN}}]),
        (
            "bash",
            """echo '{"a": 1}' >&2; echo '{"a": 1}' >>log; b=$(echo '{}'); echo '{}' | curl -d @-""",
            [],
        ),
        ("bash", 'cat <<EOF | tee\n{"a": "b"}\nEOF\ncat >f <<EOF\n{}\nEOF\ncat <<EOF >f\n{}\nEOF', []),
        ("bash", """f() { echo '{"a": 1}'; }\nb=$(f)""", []),
        ("python", 'print(json.dumps({"a": f"{b}", "c": None}))', [{"a": UNKNOWN, "c": None}]),
        ("python", 'out = {"a": "b"}\njson.dump(out, sys.stdout)', [{"a": "b"}]),
        ("python", 'def emit(x):\n    print(json.dumps(x))\nemit({"a": "b"})', [{"a": "b"}]),
        ("python", 'out = {"a": "b"}\nout["c"] = 1\nprint(json.dumps(out))', []),
        ("python", 'print(json.dumps({"a": "b"}), file=sys.stderr); log(json.dumps({}))', []),
        (
            "javascript",
            'process.stdout.write(JSON.stringify({ a: "b", c }) + "\\n")',
            [{"a": "b", "c": UNKNOWN}],
        ),
        (
            "javascript",
            'console.log(JSON.stringify({ ...a, b: "c" })); console.error(JSON.stringify({}))',
            [],
        ),
    ],
)
def test_the_objects_that_a_script_prints(language, code, expected):
    assert [value for _, value in printed_objects(Script("hook", language, code))] == expected
