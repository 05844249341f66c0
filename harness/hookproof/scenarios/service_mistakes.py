"""The mistakes in a scenario's `service`, and in what it expects that service to have stored."""

from collections.abc import Iterator

from hookproof.common.documents import Pointer
from hookproof.fakes.http import BEHAVIOURS
from hookproof.model.errors import UsageError
from hookproof.scenarios.named_services import NamedService, installed_services, named_in, spec_of
from hookproof.scenarios.stored import ANY_FIELD, expected_record, texts_in
from hookproof.scenarios.texts import quoted
from hookproof.scenarios.validation import hint, mistakes_in_part
from hookproof.scenarios.written import Table, WrittenScenario


def service_mistakes(script: WrittenScenario) -> Iterator[tuple[Pointer, str]]:
    spec, at = script.world.get("service"), script.in_world("service")
    name, service = spec_of(script.world)["name"], named_in(script.world)
    if service and isinstance(spec, dict):
        keys = {"additionalProperties": False, "properties": {"name": {}, **service.settings}}
        yield from mistakes_in_part(spec, keys, at) or _refusal(service, spec, at)
    elif isinstance(spec, dict):
        yield (*at, "name"), f"there is no service named `{name}` ({hint(name, installed_services())})"
    elif isinstance(spec, str) and not service and spec not in BEHAVIOURS:
        known = [*BEHAVIOURS, *installed_services()]
        advice = "write a status without quotes" if spec.isdecimal() else hint(spec, known)
        yield at, f"`service` cannot be {quoted(spec, 60)} ({advice})"
    for place, expect in script.expectations:
        for kind, wishes in expect.get("stored", {}).items():
            yield from _in_stored(script, (*place, "stored", kind), kind, wishes)


def _refusal(service: NamedService, spec: Table, at: Pointer) -> Iterator[tuple[Pointer, str]]:
    try:
        service.start(spec, {})
    except UsageError as error:
        yield at, str(error)


def _in_stored(
    script: WrittenScenario, at: Pointer, kind: str, wishes: list[object]
) -> Iterator[tuple[Pointer, str]]:
    if not (service := named_in(script.world)):
        yield at[:-1], f"`stored` needs a `service` that stores ({hint('', installed_services())})"
    elif "cassette" in script.world:
        yield at[:-1], "the cassette answers before the service, which so stores nothing; use `requests`"
    elif kind not in service.records:
        yield at, f"the service stores no `{kind}` ({hint(kind, service.records)})"
    else:
        fields = [*service.records[kind], ANY_FIELD, "times"]
        for index, wish in enumerate(map(expected_record, wishes)):
            for field in (field for field in texts_in(wish) if field not in fields):
                yield (*at, index, field), f"{kind} have no `{field}` ({hint(field, fields)})"
