"""Play a scenario against a real service, and make a cassette of the traffic."""

import re
from collections.abc import Mapping
from itertools import chain
from urllib.parse import urlsplit

import httpx2

from hookproof.engine.lab import Lab
from hookproof.fakes.http import LARGEST_BODY, Reply, is_local
from hookproof.hosts.mcp.given import url_problem
from hookproof.model.activity import Request
from hookproof.model.errors import Blocked, Disturbed, NotExercised, UsageError
from hookproof.scenarios.binding import BoundScenario
from hookproof.scenarios.cassette import cassette_text, scrubbed, scrubber_for
from hookproof.scenarios.encodings import at_any_offset
from hookproof.scenarios.leaks import leaks_in, secret_in
from hookproof.scenarios.routes import url_of
from hookproof.scenarios.scrubbing import Scrubber
from hookproof.scenarios.stage import Stage

_PATIENCE = 30  # seconds
_NOT_PASSED_ON = (
    *("host", "connection", "content-length", "transfer-encoding", "expect"),
    *("accept-encoding", "proxy-connection", "proxy-authorization"),
)
_FAILED = Reply(502, b'{"error":"not recorded"}')


class NotRecorded(Exception):
    """The play went wrong, so the cassette is left as it was."""


class _Recorder:
    """Requests for loopback, or for the service's own host, go to the service. No others leave."""

    def __init__(self, service: str) -> None:
        self._service = urlsplit(service)
        self.traffic: list[tuple[Request, Reply]] = []
        self.mishaps: list[str] = []

    def reply(self, request: Request) -> Reply:
        service = self._service
        if not (is_local(request.host) or request.host == service.hostname) or request.target[:1] != "/":
            self.mishaps.append(
                f"The plugin called {url_of(request)}, which is not the service. Give it a route."
            )
            return _FAILED
        base = service.path.rstrip("/") if is_local(request.host) else ""
        try:
            reply = self._ask(f"{service.scheme}://{service.netloc}{base}{request.target}", request)
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            self.mishaps.append(
                f"{service.geturl()} gave no answer to {request.method} {request.target}: {error}"
            )
            return _FAILED
        self.traffic.append((request, reply))
        return reply

    def _ask(self, url: str, request: Request) -> Reply:
        headers = {name: value for name, value in request.headers.items() if name not in _NOT_PASSED_ON}
        headers["accept-encoding"] = "gzip, deflate"
        # The proxy of the author's environment is used, and neither their .netrc nor a redirect.
        client = httpx2.Client(timeout=_PATIENCE, trust_env=not is_local(self._service.hostname or ""))
        with client, client.stream(request.method, url, headers=headers, content=request.body) as response:
            body = b""
            for piece in response.iter_bytes():
                if len(body := body + piece) > LARGEST_BODY:
                    raise ValueError(f"the reply is larger than {LARGEST_BODY // 1024**2} MiB")
        if _is_unreadable(response.headers):
            raise ValueError("the reply is compressed in a way that was not asked for")
        kept = {k: v for k, v in response.headers.items() if k not in (*_NOT_PASSED_ON, "content-encoding")}
        return Reply(response.status_code, body, kept.pop("content-type", "text/plain"), headers=kept)


def _is_unreadable(headers: Mapping[str, str]) -> bool:
    return bool(re.search(r"(?i)\b(br|zstd|compress)\b", headers.get("content-encoding", "")))


def refuse_unfit(service: str, real_values: Mapping[str, str]) -> None:
    if re.search(r"@|\?.", service):  # first, since the other messages show the URL
        raise UsageError(
            "--service takes no password and no query; give the plugin its credential with --env"
        )
    if problem := url_problem(service):
        raise UsageError(f"--service {service}: the URL {problem}")
    aim = urlsplit(service)
    if real_values and aim.scheme == "http" and not is_local(aim.hostname or ""):
        raise UsageError(f"--service {service}: --env is not sent over plain HTTP off loopback; use https://")


def record(cast: BoundScenario, service: str, real_values: Mapping[str, str], lab: Lab) -> tuple[bytes, int]:
    """Gives the cassette, unwritten, and its number of requests. Raises NotRecorded."""
    script, recorder = cast.script, _Recorder(service)
    stage = Stage(script, lab, lambda _: recorder, real_values=real_values)
    faults: list[str] = []
    error: Exception | None = None
    try:
        faults = [fault.message for step in cast.player.play(script, stage, lab) for fault in step.faults]
    except Disturbed:  # it is not played again, since the service has acted on it
        raise NotRecorded("A hook's own deadline ran out before the service had answered.") from None
    except (Blocked, NotExercised, UsageError) as caught:
        error = caught
    scrubber = scrubber_for(script, cast.private_tag, stage.stand_ins, real_values)
    try:
        for _ in range(2):
            interactions = [scrubbed(scrubber, *pair) for pair in recorder.traffic]
    except RecursionError:
        raise NotRecorded("A body is nested too deeply to be scrubbed.") from None
    if error:  # it may quote the plugin
        error.args = (_without_secrets(str(error), scrubber),)
        raise NotRecorded(error) if isinstance(error, NotExercised) else error
    may_crash = any(step.expect.get("outcome") == "crashes" for step in script.steps)
    for mishap in (*recorder.mishaps, *([] if may_crash else faults)):
        raise NotRecorded(_without_secrets(mishap, scrubber))
    if not interactions:
        raise NotRecorded("The plugin sent no request, other than those that `routes` answers.")
    leaks = [
        f"In request {number}, the body is compressed in a way that cannot be searched for secrets."
        for number, (request, _) in enumerate(recorder.traffic, 1)
        if real_values and _is_unreadable(request.headers)
    ]
    for leak in chain(leaks, leaks_in(interactions, scrubber.secrets)):
        raise NotRecorded(f"{leak} To keep that request out of the cassette, give it a route.")
    return cassette_text(interactions).encode(), len(interactions)


def _without_secrets(message: str, scrubber: Scrubber) -> str:
    without_pieces = scrubber.secrets.without_pieces
    clean = at_any_offset(without_pieces(scrubber.text(scrubber.text(message))), without_pieces)
    what = secret_in(clean, scrubber.secrets, ())
    return f"The play went wrong. The message is left out, since it holds {what}." if what else clean
