"""Tell a broken server from one that this machine, or a sandbox, cannot give what it needs."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hookproof.common.install_hints import install_hint
from hookproof.common.words import excerpt
from hookproof.dependencies.cache import PREPARE
from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import last_words
from hookproof.diagnosis.needs import missing_names
from hookproof.hosts.mcp.given import TOKEN_VARIABLE, url_problem
from hookproof.hosts.mcp.record import Exchange, Record
from hookproof.hosts.mcp.server import Server
from hookproof.model.results import Status
from hookproof.source.platforms.table import programs_with_gaps

_FETCHERS = ("npx", "uvx", "bunx", "pipx", "pnpx")
_SUPPLY = "give it a made-up value under [mcp.env] in hookproof.toml"


@dataclass(frozen=True)
class Diagnosis:
    message: str  # completes "The server ..."
    fix: str
    status: Status
    variables: tuple[str, ...] = ()  # those that it lacks


def wanting(names: Sequence[str], template: str) -> Diagnosis:
    """The first `{}` in `template` stands for the variables."""
    message = template.replace("{}", ", ".join(f"`{name}`" for name in names), 1)
    return Diagnosis(message, _SUPPLY, "skip", tuple(names))


def masked(text: str, record: Record) -> str:
    """Without the scratch paths, which differ from run to run."""
    text = text.replace(f"{record.world}/files/", "/")
    return text.replace(f"{record.install}/", "").replace(str(record.world), "<scratch>")


def declared_url_problem(url: str) -> str | None:
    """What the user fills in cannot be judged."""
    is_open = not url or "${" in "/".join(url.split("/")[:3])
    return None if is_open else url_problem(url, ("https", "http", "wss", "ws"))


def outside_cause(hosts: Sequence[str], stderr: str) -> Diagnosis | None:
    if hosts or patterns.OFFLINE.search(stderr):
        named = ", ".join(hosts) or f"an outside host ({last_words(stderr)})"
        return Diagnosis(
            f"could not reach {named}, so it is not judged.", "try it where that can be reached", "skip"
        )
    return None


def cause_of_no_answer(exchange: Exchange) -> Diagnosis | None:
    """What a sandbox does to a request, and a user's machine would not."""
    said = f"{exchange.stderr}\n{exchange.text}"
    if outside := outside_cause(exchange.outside_hosts, said):
        return outside
    return _held_back_by_sandbox(said) if patterns.READ_ONLY.search(said) else None


def is_old_sdk(record: Record, exchange: Exchange) -> bool:
    """Early releases of Python's `mcp` end over any message that they have no model for."""
    is_fatal = "ExceptionGroup" in record.stderr and exchange.method != "tools/call"
    return is_fatal and bool(re.search(r"validation errors? for Client(Request|Notification)", record.stderr))


def cause_of_no_start(server: Server, record: Record) -> Diagnosis | None:
    """What one record shows this machine to lack."""
    if server.url is not None:
        status = next(
            (e.http.status for e in record.exchanges if e.http and e.http.status in (401, 403)), None
        )
        fix = f"set {TOKEN_VARIABLE} to a bearer token that it accepts"
        return Diagnosis(f"asks for authorization (HTTP {status}).", fix, "blocked") if status else None
    said = masked("\n".join([*(stray.text for stray in record.strays), record.stderr]), record)
    if unprepared := patterns.UNPREPARED.search(said):
        is_anothers = server.is_declared and not names_own_file(server)
        message = f"needs the packages for `{unprepared[1]}`, which have not been fetched."
        return Diagnosis(
            message,
            PREPARE if server.is_declared else f"{PREPARE} with the same --mcp",
            "skip" if is_anothers else "blocked",
        )
    outside = outside_cause(record.outside_hosts, said)
    if outside and not server.is_declared and os.path.basename(server.argv[0]) in _FETCHERS:
        message = "must be downloaded first, and a sandbox has no network."
        return Diagnosis(message, "install the package, and give --mcp the installed command", "blocked")
    if (
        server.set_up_by
        and patterns.MISSING_FILE_OR_MODULE.search(said)
        and not _missing_program(server, record, said)
    ):
        message = f"is not judged, since {server.set_up_by} may install what it lacks: {last_words(said)}"
        return Diagnosis(message, "install it, and check the server with --mcp", "skip")
    return (
        _missing_program(server, record, said)
        or outside
        or _missing_package(server, said)
        or _held_back_by_sandbox(said)
    )


def names_own_file(server: Server) -> bool:
    shipped = server.files.files if server.files else ()
    words = (*server.argv, *server.env.values())
    return server.is_bundled or any(
        "PLUGIN_ROOT" in word or word.startswith("./") or os.path.normpath(word) in shipped for word in words
    )


def _ships(server: Server, pattern: str) -> bool:
    return bool(server.files and any(re.search(pattern, file) for file in server.files.files))


def _missing_program(server: Server, record: Record, said: str) -> Diagnosis | None:
    reporters = [patterns.NOT_FOUND_BY_LAUNCHER, patterns.NOT_FOUND_BY_JAVASCRIPT]
    if record.exit == 127:
        reporters += patterns.NOT_FOUND_BY_SHELL, patterns.NOT_FOUND_BY_ANYONE
    if not (name := next(iter(missing_names(said, *reporters)), None)):
        return None
    if not server.is_declared:
        if "/" in name and os.path.exists(name):
            return None  # its `#!` line is wrong
        hint = "correct the path" if "/" in name else install_hint(name)
        return Diagnosis(f"needs `{name}`, which is missing here.", hint, "blocked")
    if name in programs_with_gaps("unix"):
        return None  # only Windows has it
    is_elsewhere = name.startswith(("/", "<scratch>")) and " " not in name
    if not is_elsewhere and (
        not re.fullmatch(r"[\w.+-]+", name) or _ships(server, rf"(^|/){re.escape(name)}$")
    ):
        return None
    runs_own_code = os.path.basename(name) != os.path.basename(server.argv[0]) or names_own_file(server)
    message = f"needs `{name}`, which is missing here, so it was not started."
    return Diagnosis(message, install_hint(os.path.basename(name)), "blocked" if runs_own_code else "skip")


def _missing_package(server: Server, said: str) -> Diagnosis | None:
    root = server.files.root if server.files else Path("/nonexistent")
    if found := patterns.MISSING_PYTHON_MODULE.search(said):
        top = found[1].partition(".")[0]
        near = (
            folder / name for folder in (root, root.parent, *root.glob("*/")) for name in (top, f"{top}.py")
        )
        is_own = any(path.is_file() or next(path.glob("*.py"), None) for path in near if path != root)
        if top in sys.stdlib_module_names or (is_own and top != "mcp") or top.startswith("_"):
            return None
        hint = f"install the package that provides `{found[1]}` for `{os.path.basename(server.argv[0])}`"
        return Diagnosis(f"needs the Python module `{found[1]}`, which is missing here.", hint, "blocked")
    modules = missing_names(said, patterns.MISSING_JAVASCRIPT_MODULE)
    if package := next((name for name in modules if name[0] not in "./"), None):
        is_installable = not server.is_declared
        with suppress(OSError):
            is_listed = f'"{package.partition("/")[0]}' in (root / "package.json").read_text(errors="replace")
            is_installable |= is_listed and _ships(server, r"^(package-lock\.json|bun\.lockb?)$")
        if is_installable:
            message = f"needs the npm package `{package}`, which is missing here."
            return Diagnosis(
                message,
                f"{PREPARE}, or `npm ci`" if server.is_declared else "install its packages: npm ci",
                "blocked",
            )
    return None


def _held_back_by_sandbox(said: str) -> Diagnosis | None:
    if line := next((line for line in said.splitlines() if patterns.SANDBOXED.search(line)), None):
        message = f"needs something outside its sandbox, so it is not judged: {excerpt(line, 200)}"
        return Diagnosis(message, "start it yourself over HTTP, and give --mcp its URL", "skip")
    return None
