"""Cassettes: vcrpy's file format, scrubbed when written."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from hookproof.fakes.http import Reply
from hookproof.model.activity import Request
from hookproof.model.errors import UsageError
from hookproof.scenarios.compression import is_compressed
from hookproof.scenarios.credentials import is_credential
from hookproof.scenarios.encodings import bytes_of, is_binary, text_of
from hookproof.scenarios.known_secrets import Secrets
from hookproof.scenarios.request_matching import ID, decoded, likeness_of
from hookproof.scenarios.routes import url_of
from hookproof.scenarios.scrubbing import Scrubber
from hookproof.scenarios.texts import each_text
from hookproof.scenarios.workspace import StandIns
from hookproof.scenarios.written import WrittenScenario
from hookproof.scenarios.yaml_file import as_text, parse_yaml

FORMAT = 1
_OF_ONE_CONNECTION = ("connection", "content-length", "transfer-encoding", "keep-alive", "date", "server")


@dataclass(frozen=True)
class Interaction:
    method: str
    url: str
    body: str | bytes
    reply: Reply

    def likeness(self, ignored: Sequence[str] = ()) -> str:
        return likeness_of(self.method, self.url, bytes_of(self.body), ignored)

    def ids(self) -> list[str]:
        return ID.findall(f"{self.url} {decoded(self.body)}")


def cassette_of(script: WrittenScenario) -> tuple[Path, Sequence[str]]:
    """Its file, and the parts of a request that may differ."""
    spec = script.world["cassette"]
    table = {"file": spec} if isinstance(spec, str) else spec
    return script.folder / table["file"], table.get("ignore", ())


def scrubber_for(
    script: WrittenScenario, tag: str, stand_ins: StandIns, real_values: Mapping[str, str]
) -> Scrubber:
    """`real_values` are variables that a recording sets in place of the scenario's."""
    env = {name: as_text(value) for name, value in script.world.get("env", {}).items()}
    scrubber = Scrubber(tag, stand_ins.mask, Secrets(real_values, env))
    for name in filter(is_credential, env):
        scrubber.secrets.learn(env[name])
    each_text([dict(step.spec) for step in script.steps], scrubber.text)  # a plugin may drop only the tags
    return scrubber


def scrubbed(scrubber: Scrubber, request: Request, reply: Reply) -> Interaction:
    scrubber.headers(request.headers)
    headers = {k: v for k, v in scrubber.headers(reply.headers).items() if k not in _OF_ONE_CONNECTION}
    body = reply.body
    if is_binary(text_of(body)) and not is_compressed(body):
        body = scrubber.secrets.blanked(body)
    kind = scrubber.text(reply.content_type)
    answer = replace(reply, body=scrubber.body(body), content_type=kind, headers=headers)
    sent = _text_if_it_is(scrubber.body(request.body))
    return Interaction(request.method, scrubber.url(url_of(request)), sent, answer)


def _text_if_it_is(body: bytes) -> str | bytes:
    return body if re.search("[\udc80-\udcff]", text := text_of(body)) else text


class _SafeYaml:
    """vcrpy's own reader builds any Python object that a file names."""

    deserialize = staticmethod(yaml.safe_load)

    @staticmethod
    def serialize(data: object) -> str:
        return yaml.safe_dump(data, allow_unicode=True, sort_keys=False, width=110)


def read_cassette(path: Path) -> list[Interaction]:
    from vcr.serialize import deserialize

    try:
        data = path.read_bytes()
        if not isinstance(table := yaml.safe_load(data), dict) or "version" not in table:
            raise UsageError(f"{path}: it is no cassette: it {'has no `version`' if table else 'is empty'}")
        if (version := table["version"]) != FORMAT:
            raise UsageError(f"{path}: this hookproof reads cassettes of version {FORMAT}, not {version!r}")
        found = [_interaction(*pair) for pair in zip(*deserialize(data, _SafeYaml), strict=True)]
        for interaction in found:
            interaction.likeness()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        if isinstance(error, yaml.YAMLError):
            parse_yaml(data, str(path))  # which names the line and the cause of bad syntax
        raise UsageError(f"{path}: it is no cassette ({type(error).__name__}: {error})") from None
    return found


def _interaction(request: Any, response: Any) -> Interaction:
    given = response["headers"].items()
    headers = {str(k).lower(): " ".join(str(v[0] if isinstance(v, list) else v).split()) for k, v in given}
    kind = headers.pop("content-type", "application/octet-stream")
    kept = {name: value for name, value in headers.items() if name not in _OF_ONE_CONNECTION}
    reply = Reply(
        int(response["status"]["code"]), bytes_of(response["body"]["string"] or b""), kind, headers=kept
    )
    return Interaction(request.method, request.uri, _text_if_it_is(bytes_of(request.body or b"")), reply)


def cassette_text(interactions: Sequence[Interaction]) -> str:
    from http.client import responses

    from vcr.request import Request as VcrRequest
    from vcr.serialize import serialize

    def response(reply: Reply) -> dict[str, Any]:
        headers = {"content-type": reply.content_type, **reply.headers}
        return {
            "status": {"code": reply.status, "message": responses.get(reply.status, "")},
            "headers": {name: [value] for name, value in headers.items()},
            "body": {"string": reply.body},
        }

    requests = [VcrRequest(each.method, each.url, each.body or None, {}) for each in interactions]
    return str(
        serialize({"requests": requests, "responses": [response(i.reply) for i in interactions]}, _SafeYaml)
    )
