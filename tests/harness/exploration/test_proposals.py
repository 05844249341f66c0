"""Which world is proposed for a branch. No sandbox is needed."""

import json

import pytest

from hookproof.engine.budget import Budget
from hookproof.exploration import faults
from hookproof.exploration.explorer import Explorer
from hookproof.exploration.made_up import Document, MadeUpWorld, Slot
from hookproof.exploration.proposals import Proposer
from hookproof.exploration.subject import Subject, Visit
from hookproof.model.coverage import Coverage
from hookproof.source.syntax import Script


class Stub(Subject):
    """Only its first line runs, in any world."""

    def __init__(self, language, code, sought=()):
        self.scripts, self.worlds = [Script("hook", language, code)], []
        self.visits = [Visit(None, {"hook": frozenset([1])}, payload={"session_id": "s1"}, sought=sought)]

    def play(self, like, world):
        self.worlds.append(world)
        return Visit(None, like.covered, world, sought=like.sought)

    def has_program(self, name):
        return name == "jq"


def world_for(language, code, *sought):
    """The one that leads to the line that says HERE."""
    proposer = Proposer(subject := Stub(language, code, sought))
    line = next(number for number, text in enumerate(code.split("\n"), 1) if "HERE" in text)
    world = MadeUpWorld()
    for branch in sorted(proposer.reading.branches, key=lambda branch: branch.line):
        if any(line in span for span in branch.spans):
            [base] = subject.visits
            world = proposer.meeting(branch.demands, Visit(None, {}, world, base.payload, sought))
    return world


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("bash", 'mode=${MODE:-off}\n[ "$mode" = strict ] || exit 0\necho HERE'),
        ("bash", 'if ! echo "$MODE" | grep -q strict; then\n exit 0\nfi\necho HERE'),
        ("bash", 'case "$MODE" in\n strict|hard) echo HERE ;;\nesac'),
        ("python", 'def on(name):\n  return os.getenv(name)\nif on("MODE") in ("strict", "hard"):\n  HERE'),
        ("javascript", 'const { MODE } = process.env;\nif (MODE !== "strict") process.exit(0);\nHERE();'),
    ],
)
def test_a_variable_gets_the_text_that_it_is_compared_with(language, code):
    assert world_for(language, code).named("variable") == {"MODE": "strict"}


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("bash", "n=$(jq -r '.loop.count' .state/a.json)\nif [ \"$n\" -gt 7 ]; then\n echo HERE\nfi"),
        ("python", 'state = json.load(open(".state/a.json"))\nif state["loop"].get("count", 0) > 7:\n  HERE'),
        (
            "javascript",
            'const s = JSON.parse(fs.readFileSync(join(d, "a.json")));\nif (s.loop?.count > 7) {\nHERE()}',
        ),
    ],
)
def test_a_counter_stands_just_past_its_threshold(language, code):
    files = world_for(language, code, ".state/a.json", "other.json").named("file")

    assert {path: json.loads(held.text) for path, held in files.items()} == {
        ".state/a.json": {"loop": {"count": 8}}
    }


def test_front_matter_has_every_key_and_the_id_of_the_session():
    code = """state=.claude/loop.local.md
[ -f "$state" ] || exit 0
field() { grep "^$1:" "$state" | cut -d' ' -f2; }
[ "$(field owner)" = "$(jq -r .session_id)" ] || exit 0
echo HERE "$(field goal)"
"""
    text = world_for("bash", code, ".claude/loop.local.md").get("file", ".claude/loop.local.md").text

    assert sorted(text.split("---\n")[1].splitlines()) == ["goal: sample", "owner: s1"]


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("bash", 'allow() {\n echo {}\n exit 0\n}\nif [ "$MODE" != on ]; then\n allow\nfi\necho HERE'),
        ("python", 'def allow():\n  sys.exit(0)\nif os.getenv("MODE") != "on":\n  allow()\nHERE'),
        (
            "javascript",
            'function allow() { process.exit(0) }\nif (process.env.MODE !== "on") allow();\nHERE()',
        ),
    ],
)
def test_a_function_that_exits_ends_a_branch(language, code):
    assert world_for(language, code).named("variable") == {"MODE": "on"}


def test_a_list_holds_the_item_that_jq_selects():
    code = """jq '.tasks |= map(.seen = 1 | .by = 2)' a.json
[ "$(jq '[.tasks[] | select(.status == $s)] | length' a.json)" -gt 1 ] && echo many
[ "$(jq '.tasks | length' a.json)" -eq 0 ] && echo none
n=$(jq '[.tasks[] | select(.status == "open")] | length' a.json)
[ "$n" -eq 0 ] && exit 0
echo HERE
"""
    [task] = json.loads(world_for("bash", code, "a.json").get("file", "a.json").text)["tasks"]

    assert task == {"status": "open", "seen": "sample", "by": "sample"}


def test_only_a_missing_program_is_faked():
    code = "command -v jq >/dev/null || exit 0\ncommand -v notify-me >/dev/null || exit 0\necho HERE"

    assert [*world_for("bash", code).named("program")] == ["notify-me"]


def test_neither_code_nor_the_variables_of_the_sandbox_are_made_up():
    code = '[ "$HOME" = /root ] || exit 0\n[ -f lib/tool.py ] || exit 0\necho HERE'

    assert not world_for("bash", code, "lib/tool.py").settings


@pytest.mark.parametrize(("covered", "runs", "plays"), [([1, 2], 9, 0), ([1], 9, 1), ([1], 0, 0)])
def test_runs_are_made_only_for_missed_lines_and_within_the_budget(covered, runs, plays):
    subject = Stub("bash", '[ -n "$LOUD" ] || exit 0\necho loud')
    coverage = Coverage({"hook": frozenset([1, 2])}, {"hook": frozenset(covered)})

    Explorer(coverage, Budget(runs)).explore([subject])

    assert len(subject.worlds) == plays


WITH_A_FILE = MadeUpWorld({Slot("file", "a.json"): Document('{"action": "sample"}')})


@pytest.mark.parametrize(
    ("name", "code", "world", "is_certain"),
    [
        ("TARGET", 'echo "$TARGET"', WITH_A_FILE, True),
        ("TMUX_PANE", '[ -n "${TMUX-}" ] && echo "$TMUX_PANE"', MadeUpWorld(), False),
        ("level", 'case $action in a) level=1 ;; esac; echo "$level"', WITH_A_FILE, False),
        ("sample", "echo $((action + 1))", WITH_A_FILE, False),
        ("TARGET", 'eval "$(cat a.json)"; echo "$TARGET"', WITH_A_FILE, False),
    ],
)
def test_an_unset_variable_counts_unless_a_real_world_would_have_had_it(name, code, world, is_certain):
    said = f"hook: line 1: {name}: unbound variable\n"

    assert faults.unset_variable(said, world, [Script("hook", "bash", code)]) == (
        name if is_certain else None
    )


def test_an_answer_that_passes_on_a_made_up_value_proves_nothing():
    assert faults.is_our_value('{"decision": "sample"}', WITH_A_FILE)
    assert not faults.is_our_value('{"decision": "deny"}', WITH_A_FILE)
    assert not faults.is_our_value('{"decision": "deny", "reason": "sample"}', WITH_A_FILE, ["decision"])


def test_a_plugins_own_words_are_no_undefined_name():
    scripts = [
        Script("hook", "javascript", 'if (!process.env.KEY) throw Error("KEY is not defined"); log(kye)')
    ]

    assert faults.undefined_name("KEY is not defined", MadeUpWorld(), scripts) is None
    assert faults.undefined_name("kye is not defined", MadeUpWorld(), scripts) == "kye"
