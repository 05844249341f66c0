"""A session in which every text that an OpenCode plugin gets holds a private span."""

from collections.abc import Iterator
from dataclasses import dataclass

from hookproof.hosts.opencode.facts import MCP_TOOL
from hookproof.hosts.opencode.scenario import Compact, Delete, Exit, Open, Step, ToolCall, Turn

# `[` and `]` stand for the tags, `*` for the secret, and `|` for the end of a message part.
PLAIN, SIMPLEST = "no span", "a span"
SEVERAL, UNCLOSED = "the second of two spans", "a span with no closing tag"
CROSSING = "a span that crosses a cut at 2,000 bytes"
SHAPES = {
    PLAIN: "nothing at all",
    SIMPLEST: "[*]",
    SEVERAL: "[one] and then [*]",
    "a span of many lines": "[\nthe vault\r\n*\n]",
    "a span in mixed case": "[*]",
    "the outer one of two nested spans": "[the [inner] and *]",
    UNCLOSED: "[*",
    "a span split across message parts": "[* goes on|in the next part * and|ends]",
    "a long span, which a cut leaves open": "[" + "* " * 5000 + "]",
    CROSSING: "and so on " * 188 + "[" + "* " * 20 + "]",
}
PROMPT, REPORT = "the prompt", "a sub-agent's report"
_OTHERS = (
    *("the session's title", "the assistant's reply", "a sub-agent's prompt", "a command"),
    *("a command's output", "a file that is written", "an MCP tool's arguments", "an MCP tool's result"),
)


@dataclass(frozen=True)
class Planted:
    shape: str
    place: str

    @property
    def _id(self) -> str:
        return f"{list(SHAPES).index(self.shape)}x{(PROMPT, REPORT, *_OTHERS).index(self.place)}"

    @property
    def secret(self) -> str:
        return f"secret{self._id}q7z4k"

    @property
    def before(self) -> str:
        return f"before{self._id}"

    @property
    def after(self) -> str:
        return f"after{self._id}"

    def parts(self, tag: str) -> list[str]:
        opening, closing = (tag.upper(), tag.title()) if "case" in self.shape else (tag, tag)
        marks = str.maketrans({"[": f"<{opening}>", "]": f"</{closing}>", "*": self.secret})
        # The host drops a line of a report that takes it past 50 KiB.
        shape = SHAPES[self.shape].replace("* " * 2000, "", 1) if self.place == REPORT else SHAPES[self.shape]
        return f"{self.before} the deploy works with {shape.translate(marks)} {self.after} as noted".split(
            "|"
        )


EVERY_PLANTED = [Planted(shape, place) for shape in SHAPES for place in (PROMPT, REPORT, *_OTHERS)]


def steps(tag: str) -> Iterator[Step]:
    for shape in SHAPES:
        report, title, reply, asked, command, output, file, arguments, result = (
            "\n".join(Planted(shape, place).parts(tag)) for place in (REPORT, *_OTHERS)
        )
        calls = [
            ToolCall("task", {"prompt": asked}, report),
            ToolCall("bash", {"command": command}, output),
            # The folder does not exist, so the simulated host writes nothing.
            ToolCall("write", {"filePath": "<project>/absent/notes.txt", "content": file}),
            ToolCall(MCP_TOOL, {"content": arguments}, result),
        ]
        yield Open(shape, title)
        yield Turn(Planted(shape, PROMPT).parts(tag), calls, shape, reply)
        yield from (Compact(shape), Delete(shape))
    yield Exit()
