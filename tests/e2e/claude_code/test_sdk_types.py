"""Our tables of events, tools and matcher values, against the pinned Agent SDK and program."""

import json
import mmap
import re
import subprocess

import pytest

from hookproof.hosts.claude_code import VERSION
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.pinned import CLAUDE_CODE
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.model.scenario import Event

pytestmark = pytest.mark.real_host

SDK = "@anthropic-ai/claude-agent-sdk@0.3.358"
NOT_IN_THE_SDK = {
    "StructuredOutput",
    "TaskOutput",
    "TeamCreate",
    "TeamDelete",
}  # it calls its list incomplete


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    subprocess.run(["npm", "pack", "--ignore-scripts", "--loglevel=error", SDK], cwd=folder, check=True)
    subprocess.run(["tar", "xzf", next(folder.glob("*.tgz"))], cwd=folder, check=True)
    assert json.loads((folder / "package/package.json").read_text())["claudeCodeVersion"] == VERSION
    return folder / "package"


@pytest.fixture(scope="module")
def types(sdk):
    return re.sub(r"/\*\*.*?\*/", "", (sdk / "sdk.d.ts").read_text(), flags=re.DOTALL)


def literals(types, name):
    return set(re.findall(r"'(\w+)'", re.search(rf"declare (?:const|type) {name}\b[^;]*", types)[0]))


def fields_of(types, name):
    body = re.search(rf"type {name} = (.*?)\n\}};", types, re.DOTALL)[1]
    return dict(re.findall(r"^    (\w+)\??: (.*)", body, re.MULTILINE))


def test_tools_and_their_former_names(sdk, types):
    script = "import('./sdk.mjs').then((sdk) => console.log(JSON.stringify(sdk.LEGACY_TOOL_NAME_ALIASES)))"
    aliases = subprocess.run(["node", "-e", script], cwd=sdk, capture_output=True, check=True).stdout

    assert set(FACTS.tool_names) == literals(types, "BUILTIN_TOOL_NAMES") | NOT_IN_THE_SDK
    assert FACTS.tool_aliases == json.loads(aliases)


def test_events_their_fields_and_the_values_that_matchers_test(types):
    assert set(FACTS.hook_events) == literals(types, "HOOK_EVENTS")
    for event in map(FACTS.events.get, FACTS.hook_events):
        fields = fields_of(types, "BaseHookInput") | fields_of(types, f"{event.name}HookInput")
        kind = fields[event.matches].rstrip(";") if event.matches else "string"
        is_named = kind.isidentifier() and kind != "string"
        values = literals(types, kind) if is_named else set(re.findall(r"'(\w+)'", kind))

        assert set(event.all_fields) == set(fields), event.name
        assert set(event.values) == values, event.name


def test_the_program_holds_each_value_that_the_types_leave_open():
    values = [value for event in FACTS.events.values() for value in event.known_values]
    with (
        CLAUDE_CODE.find().open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as program,
    ):
        assert values and [value for value in values if program.find(value.encode()) < 0] == []


def test_the_same_events_take_a_matcher(lab):
    with ProbePlugin(lab).host({}).session(HookScenario("listing", [])) as session:
        session.open()
        session.driver.control("get_hooks_listing")
        messages = [message for exchange in session.driver.exchanges for _, message in exchange.messages]
    answers = (m["response"].get("response", {}) for m in messages if m["type"] == "control_response")
    catalog = next(answer["eventCatalog"] for answer in answers if "eventCatalog" in answer)

    # That of FileChanged names the files to watch.
    ours = {name for name, event in FACTS.events.items() if event.matches} | {"FileChanged"}
    assert {event["name"] for event in catalog if event["supportsMatcher"]} == ours


@pytest.mark.parametrize("event", ["Interrupt", "ConfigChange", "DirectoryAdded"])
def test_these_matchers_test_the_source(event, lab):
    values = FACTS.events[event].values
    entries = [
        {"matcher": value, "hooks": [{"type": "command", "command": f": {value}"}]} for value in values
    ]
    [run] = ProbePlugin(lab).host({event: entries}).play(HookScenario("source", [Event(event)])).runs
    assert run.handler.matcher == run.payload["source"]
