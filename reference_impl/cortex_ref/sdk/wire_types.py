"""The objects that cross a plugin boundary. Unknown keys are tolerated, and wrong types are not."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cortex_ref.sdk.errors import BrokenPlugin, ManifestProblem

Unsigned = Annotated[int, Field(ge=0, lt=2**64)]
EffectKind = Literal[
    "read_file", "network_request", "introspect_runtime", "write_file", "run_process", "persist_memory",
    "schedule_task", "generate_media", "delegate_work", "read_secret", "delete_file", "send_message",
    "spend_money", "deploy", "modify_credential", "publish_content",
]  # fmt: skip


class WireModel(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)


class Effect(WireModel):
    kind: EffectKind
    target: str = ""
    reversibility: Literal["reversible", "partially_reversible", "irreversible"]
    confirmation: Literal["never", "on_risk", "always"]
    dry_run: Literal["not_supported", "supported", "required_before_execute"]


class Attachment(WireModel):
    media_type: str
    mime_type: str
    url: str
    caption: str | None = None
    size: Unsigned | None = None


class ToolResult(WireModel):
    """`output` is for the model. `media` is for the transport, and is never part of that text."""

    output: str
    media: list[Attachment]
    is_error: bool

    @classmethod
    def error(cls, text: str) -> "ToolResult":
        return cls(output=text, media=[], is_error=True)


class InvalidInput(ToolResult):
    """The host's own answer to input that breaks a tool's schema."""


class LoneSurrogate(ValueError):
    """JSON by its grammar, whose text is no Unicode."""


class Invocation(WireModel):
    tool_name: str = ""
    session_id: str | None = None
    actor: str | None = None
    source: str | None = None
    execution_scope: Literal["foreground", "background"] = "foreground"


class PluginInfo(WireModel):
    name: str
    version: str
    description: str


class ToolCapabilities(WireModel):
    emits_progress: bool
    emits_observer_text: bool
    background_safe: bool
    effects: list[Effect] = []


class ToolDescriptor(WireModel):
    name: str
    description: str
    input_schema: Any
    timeout_secs: Unsigned | None = None
    capabilities: ToolCapabilities


Model = TypeVar("Model", bound=WireModel)


def problems_in(error: ValidationError) -> Iterator[ManifestProblem]:
    for found in error.errors():
        pointer = found["loc"]
        key = f"`{'.'.join(map(str, pointer))}`" if pointer else "it"
        if found["type"] == "missing":
            yield ManifestProblem(pointer, f"{key} is missing", "add it")
        elif found["type"] == "extra_forbidden":
            fix = "correct its name or its table, or remove it"
            yield ManifestProblem(pointer, f"{key} is not a known key", fix, is_unknown=True)
        else:
            rule = "should be a table of keys" if found["type"] == "model_type" else found["msg"]
            given = json.dumps(found["input"], default=str)[:60]
            message = f"{key} {rule.removeprefix('Input ')}, not {given}"
            is_unknown = found["type"] == "literal_error"
            yield ManifestProblem(pointer, message, "correct the value", is_unknown=is_unknown)


def validated(shape: type[Model], value: Any, what: str, code: str) -> Model:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        flaws = "; ".join(problem.message for problem in list(problems_in(error))[:3])
        raise BrokenPlugin(code, f"in {what}, {flaws}") from None


def parse_json(text: str | bytes) -> Any:
    """As strictly as the host's own parser: no NaN, and no half of a surrogate pair. Raises ValueError."""
    try:
        value = json.loads(text.decode() if isinstance(text, bytes) else text)
        compact_json(value)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except UnicodeEncodeError as error:
        half = f"\\u{ord(error.object[error.start]):04x}"
        raise LoneSurrogate(f"a string holds {half}, half of a surrogate pair") from None
    return value


def compact_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
