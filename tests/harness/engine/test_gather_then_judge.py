"""The two phases of a job, on a suite such as a third party writes."""

import threading
from pathlib import Path

import pytest

from hookproof import Blocked, Finding, NotExercised, Suite, Target
from hookproof.common.lazy import played_once
from hookproof.engine.job import Job
from hookproof.engine.lab import Lab


@pytest.fixture
def suite():
    return Suite("own", "our team", lambda _: (), lambda _, lab: lab)


def results_of(suite):
    with Lab("portable") as lab:
        report = Job(Target(".", Path.cwd(), "own"), suite, tuple(suite.load())).run(lab)
    return [(result.status, result.message) for result in report.results]


def test_all_start_then_follow_up_and_then_are_judged(suite):
    log, second_has_started = [], threading.Event()

    def first(lab):
        lab.start("first", lambda: second_has_started.wait(60) and log.append("first played"))
        yield
        lab.start("follow-up", lambda: log.append("follow-up played"))

    def second(_):
        log.append("second started")
        second_has_started.set()

    for name, prepare in {"static": None, "first": first, "second": second}.items():
        suite.contract(name, name, source="", prepare=prepare)(lambda _: log.append("judged") or ())
    assert results_of(suite) == [("pass", "static"), ("pass", "first"), ("pass", "second")]
    assert log == ["second started", "first played", "follow-up played", *["judged"] * 3]


def test_a_judge_that_declares_nothing_may_still_play(suite):
    @suite.contract("own.late", "", source="")
    def late(lab):
        yield Finding(lab.start("late", lambda: "It is wrong.").result())

    assert results_of(suite) == [("fail", "It is wrong.")]


@pytest.mark.parametrize(
    ("error", "status"),
    [(NotExercised("none"), "fail"), (Blocked("no", ""), "fail"), (KeyError(), "blocked")],
)
def test_only_a_bug_in_a_follow_up_takes_the_place_of_its_judge(suite, error, status):
    def prepare(_):
        yield
        raise error

    suite.contract("own.first", "", source="", prepare=prepare)(lambda _: [Finding("It is wrong.")])
    suite.contract("own.second", "", source="")(lambda _: ())
    assert [status for status, _ in results_of(suite)] == [status, "pass"]


def test_work_that_failed_is_not_done_again():
    class Evidence:
        builds = 0

        @played_once
        def library(self):
            self.builds += 1
            raise Blocked("There is no compiler.", "install one")

    evidence = Evidence()
    for _ in range(2):
        with pytest.raises(Blocked, match="no compiler"):
            assert evidence.library
    assert evidence.builds == 1


def test_waiting_ends_when_a_scenario_is_cancelled_before_it_starts():
    release = threading.Event()
    with Lab("portable", jobs=1) as lab:
        lab.start("running", lambda: release.wait(60))
        lab.start("queued", lambda: None).add_done_callback(lambda _: release.set())
    waiter = threading.Thread(target=lab.wait, daemon=True)
    waiter.start()
    waiter.join(60)
    assert not waiter.is_alive()
