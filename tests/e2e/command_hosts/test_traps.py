"""Each trap's broken plugin shows a stated symptom in the real host, and its twin does not."""

import pytest

from driven_hosts import HOSTS, adapter_of
from hookproof.engine.lab import Lab
from hookproof.engine.registry import installed_hosts
from hookproof.hosts.codex.driver import CodexDriver, RealCodex
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, ToolCall, Turn, UserPermissions
from hookproof.model.scenario import Event
from hookproof_fixtures.broken import examples

TRAPS = {f"{host}: {e.name}": e for host in HOSTS for e in examples(host) if e.trap}
OBSERVED = {
    "effects": lambda fs: [f.outcome.effect for f in fs if f.outcome.effect != "none"],
    "model": lambda fs: [text.strip() for f in fs for text in f.outcome.model],
    "errors": lambda fs: sum(bool(run.answer.error) for f in fs for run in f.runs),
    "runs": lambda fs: sum(len(f.runs) for f in fs),
    "ran": lambda fs: any(f.event.name in ("PostToolUse", "AfterTool") for f in fs),
    "writes": lambda fs: sum(bool(run.changes) for f in fs for run in f.runs),
    "replaced": lambda fs: any(f.outcome.replaces_result for f in fs),
}
START, TURN = Event("SessionStart"), Turn("Say hello")
REMOVE = ToolCall("Bash", {"tool_input.command": "echo rm -rf build"})  # Codex itself refuses the real thing
REMOVE_ON_GEMINI = ToolCall("run_shell_command", REMOVE.fields)
PATCH = ToolCall(
    "apply_patch", {"tool_input.command": "*** Begin Patch\n*** Add File: .env\n+A=1\n*** End Patch\n"}
)
LETS_IT_RUN = ("ran", True, False)
SAYS_NOTHING = ("model", [], ["Use tabs."])
# By trap: the steps, what is looked at, and its value for the broken plugin and for the twin.
SYMPTOMS = {
    "codex: a denial beside suppressOutput, which lets the tool run": ([REMOVE], *LETS_IT_RUN),
    "codex: asking the user, which the host cannot do": ([REMOVE], *LETS_IT_RUN),
    "codex: exit 2 with the reason on stdout, which blocks nothing": ([REMOVE], *LETS_IT_RUN),
    "codex: a key for another host, which voids the context": ([START], *SAYS_NOTHING),
    "codex: plain text that starts with a bracket": ([START], "model", [], ["Style: Use tabs."]),
    "codex: plain text on Stop": ([TURN], "errors", 1, 0),
    "codex: the file_path of a Write, where the host sends a patch": ([PATCH], *LETS_IT_RUN),
    "codex: the exit code of a shell command, which no event has": (
        [ToolCall("Bash", {"tool_response": "warn"}, fails=True)],
        *SAYS_NOTHING,
    ),
    "codex: a log in the plugin's folder": ([START, START], "runs", 1, 2),
    "codex: the project's folder from Claude Code's variable": ([START], "model", [], ["Project: project"]),
    "codex: a file in the data folder, which the host does not make": ([START], "errors", 1, 0),
    "codex: a timeout with a fraction, which voids the file": ([START], *SAYS_NOTHING),
    "codex: a reminder after each command, given as a block": ([REMOVE], "replaced", True, False),
    "codex: a Stop hook that never gives way": ([TURN], "runs", 9, 2),
    "codex: arguments in args, which the host leaves out": ([START], *SAYS_NOTHING),
    "copilot: context inside hookSpecificOutput": ([START], *SAYS_NOTHING),
    "copilot: exit 2 on a prompt, which blocks nothing": (
        [Turn("My password")],
        "effects",
        [],
        ["prompt_blocked"],
    ),
    "copilot: a decision to block a tool, which lets it run": ([REMOVE], *LETS_IT_RUN),
    "copilot: the exit code of a test that finds nothing, which denies the call": (
        [ToolCall("Bash")],
        "effects",
        ["tool_denied"],
        [],
    ),
    "copilot: a reason on stderr, which the model never gets": ([REMOVE], "model", [], ["No rm -rf."]),
    "copilot: a file of the project by a relative path": ([START], "model", [], ["Commit after each step."]),
    "copilot: an empty matcher, which voids the file": ([REMOVE], "runs", 0, 1),
    "copilot: file_path, which is path here": (
        [ToolCall("Write", {"tool_input.path": "<project>/.env"})],
        *LETS_IT_RUN,
    ),
    "copilot: tool_name on PermissionRequest, whose fields are in camelCase": (
        [ToolCall("Edit")],
        *LETS_IT_RUN,
    ),
    "copilot: a log of finished turns, which also counts subagents": (
        [Turn("Say hello", [ToolCall("Agent")])],
        "writes",
        2,
        1,
    ),
    "copilot: two hooks that add context to a prompt": (
        [TURN],
        "model",
        ["Run the tests."],
        ["Use tabs. Run the tests."],
    ),
    # The twin only stops pretending: both run at the start, although one has the matcher `compact`.
    "copilot: a matcher on SessionStart": ([START], "runs", 1, 1),
    "copilot: arguments in args, which the host leaves out": ([START], *SAYS_NOTHING),
    "gemini: Claude Code's name for the event": ([REMOVE_ON_GEMINI], *LETS_IT_RUN),
    "gemini: a timeout in seconds": ([START], *SAYS_NOTHING),
    "gemini: several sources in one matcher": ([START], *SAYS_NOTHING),
    "gemini: Claude Code's name for the tool": ([REMOVE_ON_GEMINI], *LETS_IT_RUN),
    "gemini: Claude Code's variable for the plugin's folder": ([START], *SAYS_NOTHING),
    "gemini: Claude Code's variable for the plugin's folder, in the script": ([START], *SAYS_NOTHING),
    "gemini: a script with no run bit, which stops every model request": (
        [TURN],
        "effects",
        ["ends_turn"],
        [],
    ),
    "gemini: Claude Code's denial, which lets the tool run": ([REMOVE_ON_GEMINI], *LETS_IT_RUN),
    "gemini: exit 2 beside JSON with no decision": ([REMOVE_ON_GEMINI], *LETS_IT_RUN),
    "gemini: context before a tool call": ([REMOVE_ON_GEMINI], *SAYS_NOTHING),
    "gemini: context after /clear": ([START, Event("SessionStart", variant="clear")], *SAYS_NOTHING),
    "gemini: instructions as plain text, which only the user sees": ([START], *SAYS_NOTHING),
    "gemini: a backup before each compression": ([TURN], "runs", 1, 0),
    "gemini: a variable in quotes, which the host quotes again": ([START], *SAYS_NOTHING),
}
UNTRUSTED = "codex: a README that stops at installing"


def loaded(example, folder, *, fixed):
    root, adapter = example.write(folder / str(fixed), fixed=fixed), adapter_of(example.family)
    entry = next(host for host in installed_hosts() if host.surface == example.family)
    return adapter.load(next(iter(entry.discover(str(root)))), adapter.facts)


def seen(host, steps, what):
    scenario = HookScenario("trap", steps, HookWorld(permissions=UserPermissions(preapproved=True)))
    return OBSERVED[what](host.lab.start("trap", lambda: host.play(scenario)).result().firings)


def test_each_trap_has_a_symptom():
    assert TRAPS.keys() == {*SYMPTOMS, UNTRUSTED}


@pytest.mark.real_host
@pytest.mark.parametrize("name", SYMPTOMS)
def test_the_real_host_tells_the_broken_plugin_from_its_twin(name, tmp_path):
    example, (steps, what, *expected) = TRAPS[name], SYMPTOMS[name]
    plugins = [loaded(example, tmp_path, fixed=fixed) for fixed in (False, True)]
    with Lab(host="real") as lab:
        real = [seen(adapter_of(example.family).open_host(plugin, lab), steps, what) for plugin in plugins]

    assert real == expected


@pytest.mark.real_host
def test_codex_runs_no_hook_until_the_user_trusts_it(tmp_path):
    """The two differ in their README, so each is run as its README says."""

    class OnlyInstalls(CodexDriver):
        def trust(self):
            pass

    class Untrusting(RealCodex):
        driver = OnlyInstalls

    with Lab(host="real") as lab:
        hosts = [
            kind(loaded(TRAPS[UNTRUSTED], tmp_path, fixed=kind is RealCodex), lab)
            for kind in (Untrusting, RealCodex)
        ]
        scenario = HookScenario("trap", [START], may_skip_steps=True)
        assert [OBSERVED["model"](host.play(scenario).firings) for host in hosts] == [[], ["Use tabs."]]
