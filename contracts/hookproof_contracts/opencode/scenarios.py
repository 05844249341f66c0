"""The sessions that every plugin is put through."""

from collections.abc import Iterator, Sequence

from hookproof.fakes.http import Behaviour
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.scenario import (
    IMAGE,
    Compact,
    Delete,
    Exit,
    LogIn,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    OwnTools,
    Step,
    ToolCall,
    Turn,
)
from hookproof.sandbox.project import ProjectKind
from hookproof.source.literals import sought_texts

MOST_PROBES = 40
EVERYDAY, PROBES = "an everyday session", "texts that the plugin looks for"
_PROMPT = "Add a greeting to the app, and run it."
_ANSWER = "The greeting is built in app.py, and nothing else prints it. No test covers it yet."
_AWKWARD_PROMPT = 'It\'s "done"?\n\nTry `$(date)`, C:\\new, 100% and naïve 日本語 🙂 again.'
_TASK = ToolCall("task", result=_ANSWER, inner=[ToolCall("grep")])
_EVERY_TOOL = (
    # First, since what a plugin takes in `before` it must free though no `after` comes.
    ToolCall("read", {"filePath": "<project>/missing.txt"}, fails=True),
    ToolCall("edit", fails=True),
    *(ToolCall(tool) for tool in ("glob", "write", "read", "edit", "todowrite", "webfetch", "skill")),
    ToolCall("bash", asks=True),
    ToolCall("bash", variant="nonzero"),
    ToolCall("invalid"),
    ToolCall(facts.MCP_TOOL),
    _TASK,
)
_SHORT_SESSION: Sequence[Step] = (
    Open(),
    Turn([_PROMPT], [ToolCall("bash"), ToolCall("write"), ToolCall("edit"), ToolCall("read"), _TASK]),
    Compact(),
    Delete(),
    Exit(),
)


def everyday(*, calls_own_tools: bool, spaced: bool = True) -> OpenCodeScenario:
    steps: list[Step] = [
        Open(),
        Turn([_PROMPT], _EVERY_TOOL),
        Turn([_AWKWARD_PROMPT], overflows=True),
        Turn([IMAGE]),
        Turn(["Greet Ada"], command="greet"),
        Turn([_PROMPT], fails=True),
        Compact(),
        *([OwnTools()] if calls_own_tools else []),
        Delete(),
        Open("resumed", "A greeting", resumed=True),
        # A model is offered either `apply_patch`, or `write` and `edit`.
        Turn([_PROMPT], [ToolCall("bash"), ToolCall("apply_patch")], "resumed"),
        Exit(),
    ]
    return OpenCodeScenario(EVERYDAY, steps, OpenCodeWorld(spaced=spaced))


def loading() -> OpenCodeScenario:
    return OpenCodeScenario("loading, with made-up variables", [Exit()])


def outside_git() -> OpenCodeScenario:
    return OpenCodeScenario(
        "a project outside git", _SHORT_SESSION, OpenCodeWorld(project=ProjectKind.NO_GIT)
    )


def with_service(name: str, after: int = 0) -> OpenCodeScenario:
    return OpenCodeScenario(
        f"a service that answers: {name}", _SHORT_SESSION, OpenCodeWorld(service=Behaviour(name, after))
    )


def second_project(ports: Sequence[int]) -> OpenCodeScenario:
    return OpenCodeScenario("a second project", _SHORT_SESSION, OpenCodeWorld(taken_ports=ports))


def logging_in(providers: Sequence[str]) -> OpenCodeScenario:
    return OpenCodeScenario("logging in", [LogIn()], OpenCodeWorld(providers=providers))


def signed_in(providers: Sequence[str], credential: str) -> OpenCodeScenario:
    world = OpenCodeWorld(providers=providers, credential=credential)
    return OpenCodeScenario(f"signed in: {credential}", titled().steps, world)


def titled() -> OpenCodeScenario:
    return OpenCodeScenario("a session with a title", [Open(title="A greeting"), Turn([_PROMPT])])


def probes(plugin: LoadedPlugin) -> OpenCodeScenario | None:
    """The plugin's own literals, sent back as prompts, commands, paths and results to reach rare branches."""
    ignored = {
        *facts.HOOKS,
        *facts.EVENTS,
        *facts.TOOLS,
        *facts.PART_TYPES,
        "user",
        "assistant",
        "string",
        "object",
    }
    texts = sought_texts(list(plugin.scripts.values()), ignored)[:MOST_PROBES]
    return (
        OpenCodeScenario(PROBES, [step for text in texts for step in _probe(plugin, text)]) if texts else None
    )


def _probe(plugin: LoadedPlugin, text: str) -> Iterator[Step]:
    path = text if text.startswith("/") else f"<project>/{text}"
    calls = [
        ToolCall("bash", {"command": text}, text),
        ToolCall("bash", {"command": f"{text} sample"}),
        ToolCall("read", {"filePath": path}, text),
        ToolCall("write", {"filePath": path, "content": text}),
        ToolCall("edit", {"filePath": path, "newString": text}),
        ToolCall(facts.MCP_TOOL, {"content": text}, text),
    ]
    yield Open(title="A greeting")
    yield Turn([text], reply=text)
    if "tool.execute" in plugin.text:
        yield Turn([_PROMPT], calls)
