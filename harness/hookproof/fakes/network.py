"""Steer a plugin's traffic to the fake service, and tell where its clients were aimed."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from hookproof.fakes.http import FakeService, Reply, Responder
from hookproof.fakes.world_extras import WorldExtras
from hookproof.model.activity import Connection
from hookproof.model.sandbox import Process, Sandbox
from hookproof.sandbox.notes import Notes

TRUST_VARIABLES = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"),
)
_LOCAL_NAMES = ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")
_URL = re.compile(r"https?://\S+|(localhost|127\.0\.0\.1)(:\d+)?(/\S*)?$")
_CURL_VALUE_FLAGS = ("-d", "-H", "-F", "-e", "-A", "--header", "--json", "--form")
_WATCHDOGS = ("timeout", "gtimeout", "sleep")


class Network:
    """With `up` false, local ports refuse connections. Outside hosts are never reached."""

    def __init__(
        self,
        box: Sandbox,
        folder: Path,
        responder: Responder,
        *,
        up: bool,
        ports: Iterable[int],
        extras: WorldExtras | None = None,
    ) -> None:
        authority = extras.authority if extras else None
        self.service = FakeService(responder, authority)
        self._closed = box.bind()  # bound and not listening, so it refuses
        closed = self._closed.getsockname()[1]
        proxy = self.service.listen(box.bind())
        # A private loopback refuses by itself, and there a server that the plugin starts can be reached.
        local = self.service.listen(box.bind()) if up else 0 if box.is_confined else closed
        for port in ports if up and box.is_confined else ():
            with suppress(OSError):
                self.service.listen(box.bind(port))  # for clients that cannot be steered, such as wget
        rules = [f'connect-to = "{name}::127.0.0.1:{local}"\n' for name in _LOCAL_NAMES if local]
        (folder / ".curlrc").write_text("".join(rules))
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{proxy}")
        proxies["no_proxy"] = ",".join(name.strip("[]") for name in _LOCAL_NAMES)
        self.environment = {
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "CURL_HOME": str(folder),
            # Package managers would spend a minute learning that they are offline.
            **dict.fromkeys(("npm_config_fetch_retries", "PIP_RETRIES", "UV_HTTP_RETRIES"), "0"),
            "HOOKPROOF_LOCAL_PORT": str(local),
            "HOOKPROOF_PROXY_PORT": str(proxy),
            "HOOKPROOF_OUTSIDE_PORT": str(proxy if authority else closed),
            **(dict.fromkeys(TRUST_VARIABLES, authority.certificate_in(folder)) if authority else {}),
        }

    def close(self) -> None:
        self.service.close()
        self._closed.close()
        # The responder's owner holds us, and that cycle would keep its payloads until the next collection.
        self.service.responder = lambda _: Reply(503)


def connections(notes: Notes) -> list[Connection]:
    """Each connection that curl, Python or Node attempted, refused ones included."""
    from_curl = (_curl_connection(call.argv) for call in notes.calls if call.argv[0] == "curl")
    return [*filter(None, from_curl), *notes.connections]


def client_deadline(notes: Notes, processes: Sequence[Process], within: float) -> float | None:
    """Seconds after which a waiting hook gives up by itself: None if not before `within`, 0 if unknown."""
    attempts = connections(notes)
    if not attempts or attempts[-1].deadline == 0:
        return 0
    deadlines = [attempts[-1].deadline, *notes.timers]
    for process in processes:
        if Path(process.argv[0]).name in _WATCHDOGS:
            deadlines += (_seconds(word) for word in process.argv[1:5])
    return max((seconds for seconds in deadlines if seconds and seconds < within), default=None)


def _seconds(word: str) -> float | None:
    match = re.fullmatch(r"(\d*\.?\d+)(s|m)?", word)
    return float(match[1]) * (60 if match[2] == "m" else 1) if match else None


def _curl_connection(argv: Sequence[str]) -> Connection | None:
    url = deadline = None
    for before, word in pairwise(argv):
        if before in _CURL_VALUE_FLAGS or before.startswith("--data"):
            continue
        if re.fullmatch(r"--max-time|--speed-time|-[a-zA-Z]*[my]", before) and _seconds(word):
            deadline = _seconds(word)
        elif attached := re.fullmatch(r"(?:-[a-zA-Z]*m|--max-time=)([\d.]+)", word):
            deadline = _seconds(attached[1])
        elif word in ("-K", "--config"):
            deadline = deadline or 0  # its options are in a file
        elif _URL.match(word):
            url = url or word
    if url is None:
        return None
    with suppress(ValueError):
        aim = urlsplit(url if "://" in url else f"//{url}")
        return Connection(aim.hostname or "", aim.port or (443 if aim.scheme == "https" else 80), deadline)
    return None
