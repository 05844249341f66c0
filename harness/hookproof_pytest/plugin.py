"""The pytest plugin: contracts and scenario files as items, and fixtures for scenarios in Python.

pytest loads this module into every run, so it imports `hookproof` only when that is used.
Its folder has no `__init__.py`, or pytest would rewrite its asserts, and compile it anew in each run
that cannot write bytecode.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from hookproof.pytest.tally import Tally
    from hookproof.testing import Plugin, World

_SCENARIO_FILES = (".hookproof.yaml", ".hookproof.yml")
_ENV_AT_START = pytest.StashKey[dict[str, str]]()
_IS_USED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    # No later hook is called if one of these options has a bad value.
    if isinstance(config := pluginmanager.get_plugin("pytestconfig"), pytest.Config):
        config.stash[_ENV_AT_START] = dict(os.environ)
        words = map(str, config.invocation_params.args)
        is_named = any(word.startswith("--hookpr") or word.endswith(_SCENARIO_FILES) for word in words)
        if is_named and hasattr(config, "known_args_namespace"):  # `pytest.main(plugins=)` comes before it
            _note_use(config)
    add = parser.getgroup("hookproof", "contracts for agent plugins").addoption
    add("--hookproof", action="append", default=[], metavar="PATH", help="check this plugin")
    add(
        "--hookproof-mcp", action="append", default=[], metavar="COMMAND_OR_URL", help="check this MCP server"
    )
    add("--hookproof-mcp-call", action="append", default=[], metavar="TOOL", help="this tool may be called")
    add("--hookproof-for", action="append", default=[], metavar="HOST", help="also on this host")
    add("--hookproof-suite", action="append", default=[], metavar="NAME", help="only this suite")
    add("--hookproof-only", action="append", default=[], metavar="ID_GLOB", help="only these contracts")
    add("--hookproof-changed", metavar="REF", help="only the plugins that changed since this commit")
    add("--hookproof-shard", metavar="I/N", help="only the I-th of N parts of the plugins")
    add("--hookproof-strict", action="store_true", help="fail on warnings too")
    add("--hookproof-pedantic", action="store_true", help="add the contracts that are seldom useful")
    add("--hookproof-deep", action="store_true", help="lift the budget of runs")
    add("--hookproof-min-coverage", type=float, metavar="N", help="fail if under N%% of the lines ran")
    add("--hookproof-update-snapshots", action="store_true", help="write the plugin's snapshots anew")
    add("--hookproof-host", choices=("simulated", "real"), default="simulated")
    add("--hookproof-jobs", type=int, metavar="N", help="scenarios at once")
    add(
        "--hookproof-isolation",
        choices=("namespace", "landlock", "portable"),
        help="default: the strongest that confines",
    )


def _note_use(config: pytest.Config) -> None:
    """The first use turns the JUnit report of an earlier run red."""
    if _IS_USED in config.stash or getattr(config.known_args_namespace, "help", False):
        return
    config.stash[_IS_USED] = True
    if getattr(config.known_args_namespace, "xmlpath", None):
        from hookproof.pytest.junit import junit_file
        from hookproof.report.old_reports import void

        void([junit_file(config)])


def pytest_configure(config: pytest.Config) -> None:
    # One list, which syrupy takes before `pytest_collect_file` can add to it.
    config.option.ignore_file_extensions = list(getattr(config.option, "ignore_file_extensions", None) or ())
    config.addinivalue_line(
        "markers", "hookproof(path, surface, mcp, server): the plugin of `hookproof_plugin`"
    )
    is_gate = config.getoption("hookproof") or config.getoption("hookproof_mcp")
    if is_gate or config.getoption("hookproof_isolation"):
        _note_use(config)
    if not hasattr(config, "workerinput"):  # xdist takes a worker's exit code 2 for an interruption
        config.pluginmanager.register(_Watcher(), "hookproof-tally")
        if "portable" in (config.getoption("hookproof_isolation"), os.environ.get("HOOKPROOF_ISOLATION")):
            from hookproof.pytest.consent import require_consent

            require_consent(config, config.stash[_ENV_AT_START])
    if is_gate:
        from hookproof.pytest.items import Gate

        config.pluginmanager.register(Gate(config), "hookproof-gate")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    ignored = parent.config.option.ignore_file_extensions
    if "txt" not in ignored and os.path.isdir(file_path.with_name("__snapshots__") / "cortex-memory"):
        ignored.append("txt")  # or syrupy takes a Cortex plugin's snapshots for unused, and deletes them
    if not file_path.name.endswith(_SCENARIO_FILES):
        return None
    from hookproof.pytest.items import ScenarioFile

    return ScenarioFile.from_parent(parent, path=file_path, on_use=_note_use)


@pytest.fixture
def hookproof_world(request: pytest.FixtureRequest) -> "World":
    """The files, variables and fakes that `hookproof_plugin` plays in."""
    from hookproof.testing import World

    return World(request.path.parent)


@pytest.fixture
def hookproof_plugin(request: pytest.FixtureRequest, hookproof_world: "World") -> "Plugin":
    """The nearest plugin around the test file, or the one that the `hookproof` marker names."""
    from hookproof.pytest.fixtures import plugin_for

    _note_use(request.config)
    return plugin_for(request, hookproof_world)


class _Watcher:
    """It reads reports, since under xdist nothing else tells the main process that hookproof was used."""

    def __init__(self) -> None:
        self._tally: Tally | None = None
        self._others_ran = False
        self._session: pytest.Session | None = None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if any(str(name).startswith("hookproof_") for name, *_ in report.user_properties):
            from hookproof.pytest.tally import Tally

            self._tally = self._tally or Tally()
            self._tally.add(report)
        elif report.when == "call":
            self._others_ran = True

    @pytest.hookimpl(trylast=True)  # syrupy would mix its own code into ours
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self._session = session
        if self._tally:
            self._tally.set_exit_code(session, exitstatus, others_ran=self._others_ran)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._tally:
            self._tally.summarise(terminalreporter)

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        code = int(self._session.exitstatus) if self._session else 0
        is_used = (self._tally and self._tally.reports) or _IS_USED in config.stash
        if is_used and code > pytest.ExitCode.TESTS_FAILED and config.getoption("xmlpath", None):
            from hookproof.pytest.junit import add_error, junit_file

            add_error(junit_file(config), code)
