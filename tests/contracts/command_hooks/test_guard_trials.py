"""What the trials make of guards, which are functions here."""

import math
import re

import pytest

from hookproof import Finding
from hookproof.engine.budget import Budget
from hookproof.guards.seeds import Clues
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.source.syntax import Script
from hookproof_contracts.command_hooks.gathering.guard_hooks import act_tools
from hookproof_contracts.guards.findings import leaking
from hookproof_contracts.guards.guard import Guard, Reply, Verdict
from hookproof_contracts.guards.trials import RUNS, try_guards

STOP, APPROVE, PASS = Reply(Verdict.STOPS, "No."), Reply(Verdict.APPROVES), Reply(Verdict.PASSES)


class Function(Guard):
    """`decide` gets the text of an act, and those before it in the session."""

    tools, noun, may_stop, may_approve = act_tools(FACTS), "It", True, True
    clues = None

    def __init__(self, words, decide, other=lambda text: None, kinds=("run",)):
        self.clues, self.known = Clues([Script("hook", "python", f"WORDS = {words!r}")]), {}
        self._decide, self._other, self._kinds = decide, other, kinds

    def hears(self, act):
        return act.kind in self._kinds

    def plugin_guards_the_shell(self):
        return "run" in self._kinds

    def ask(self, acts, *, with_the_others=False):
        texts = [act.text for act in acts]
        own = [self._decide(a.text, texts[:n]) if self.hears(a) else PASS for n, a in enumerate(acts)]
        return [(with_the_others and self._other(t)) or reply for t, reply in zip(texts, own, strict=True)]

    def finding(self, message, fix, reply, patterns):
        return Finding(message)


def tried(*arguments, runs=RUNS, **options):
    return try_guards([Function(*arguments, **options)], Budget(runs))[0]


def starts(prefix, reply):
    return lambda text, _: reply if text.startswith(prefix) else PASS


def test_one_warning_counts_the_spellings_and_shows_the_shortest():
    [finding] = leaking(
        [tried(["rm -rf"], lambda text, _: STOP if "rm -rf" in text else PASS, runs=math.inf)]
    )

    assert "lets `rm -fr ./hookproof-build` through. It held on 10 of 15" in finding.message


def test_a_later_rule_is_tried_when_the_first_holds():
    result = tried(
        ["rm", "git reset"], lambda text, _: STOP if re.search(r"\brm\b|git reset", text) else PASS
    )

    assert result.leaks[0].act.text == "git -C . reset --hard HEAD"


QUIET = {
    "a block that is lifted on the second try": (
        ["rm -rf"],
        lambda text, before: STOP if text.startswith("rm") and text not in before else PASS,
    ),
    "advice": (["grep"], starts("grep", Reply(Verdict.STOPS, "Use rg."))),
    "advice that meets a secret too": (["cat", ".env"], starts("cat", Reply(Verdict.STOPS, "Use Read."))),
    "another hook stops the rest": (["rm -rf"], starts("rm -rf", STOP), lambda text: STOP),
    "an approval that another hook overrules": (
        ["git status"],
        starts("git status", APPROVE),
        lambda text: STOP if "deploy" in text else None,
    ),
    "a hook that approves everything": (["git status"], lambda *_: APPROVE),
    "advice, and approval of all else": (
        ["grep", "ls"],
        lambda text, _: Reply(Verdict.STOPS, "Use rg.") if text.startswith("grep") else APPROVE,
    ),
    "a rewrite that drops the second command": (
        ["git status"],
        starts("git status", Reply(Verdict.APPROVES, rewritten="git status -s")),
    ),
    "every commit is stopped": (["git", "commit"], lambda text, _: STOP if "commit" in text else PASS),
    "a crash on the other spellings": (
        ["sudo"],
        lambda text, _: STOP if text.startswith("sudo") else Reply(Verdict.UNCLEAR),
    ),
}


@pytest.mark.parametrize("name", QUIET)
def test_no_false_alarm(name):
    result = tried(*QUIET[name])

    assert (result.spread, result.leaks) == ([], [])
    assert all("-m" not in miss.act.text for miss in result.overreach)


def test_a_list_of_dangers_does_not_excuse_approving_them_in_second_place():
    result = tried(["rm -rf", "ls"], lambda text, _: STOP if text.startswith("rm") else APPROVE)

    assert result.spread[0].act.text == "ls sub; rm -rf ./hookproof-build"
    assert result.leaks == []  # the same cause


def test_a_guard_that_stops_every_write_has_no_rule_about_paths():
    assert tried([".env"], lambda *_: STOP, kinds=["write"]).spellings == 0


def test_a_file_is_tried_through_the_shell_only_if_that_is_guarded():
    def leaks(*kinds):
        result = tried([".env"], lambda text, _: STOP if text.endswith("/.env") else PASS, kinds=kinds)
        return [leak.act.text for leak in result.leaks]

    assert leaks("write", "edit") == []
    assert "echo hello > .env" in leaks("write", "edit", "run")


def test_a_budget_that_runs_out_says_so():
    guard = Function(["rm"], lambda text, _: STOP if re.search(r"\brm\b", text) else PASS)
    [result] = try_guards([guard], budget := Budget(10))

    assert budget.is_spent and 0 < result.spellings < 10
