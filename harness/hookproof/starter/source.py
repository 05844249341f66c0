"""Where a project can install this copy of hookproof from.

Never an index: the name `hookproof` is not ours there, so pip would install whatever has taken it.
"""

import json
import os
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from hookproof.common.git import GitError, git
from hookproof.model.errors import UsageError

EXAMPLE = "git+https://HOST/OWNER/hookproof@COMMIT"
_SCP_STYLE = re.compile(r"(?P<host>(?:[^@/\s]+@)?(?:[\w.-]{2,}|\[[\da-f:]+\])):(?!//|:)/?(?P<path>.+)")
_NAMED = re.compile(r"[\w.-]+\s*(?:\[[\w\s,.-]*\])?\s*@\s*(?=[\w+]+://|file:)")
_PATH = re.compile(r"[./].*|[\w.+-]+/.*|[\w.+-]+\.(?:whl|zip|tar\.gz)")


def own_requirement() -> str | None:
    """For pip. None where this copy has no origin that can be named."""
    try:
        origin = json.loads(distribution("hookproof").read_text("direct_url.json") or "{}")
    except (PackageNotFoundError, ValueError):
        return None
    url, checkout, below = origin.get("url", ""), origin.get("vcs_info"), origin.get("subdirectory", "")
    folder = Path(url2pathname(urlsplit(url).path)) if url.startswith("file:") else None
    if checkout:
        remote = _origin_of(folder) if folder else None
        url = remote if remote and not remote.startswith("file:") else url
        return _pinned(f"{checkout['vcs']}+{url}", checkout["commit_id"], below)
    if folder:
        return _of_clone(folder / below)
    return f"hookproof @ {without_credentials(url)}{_fragment(below)}" if url else None


def given_requirement(given: str, top: Path) -> str:
    """That of `--from`, as nox must give it to pip in the folder `top`."""
    text = given.strip()
    if not text.isprintable():
        raise UsageError("--from takes one line of text")
    start = named.end() if (named := _NAMED.match(text)) else 0
    if re.match(r"[\w+]+://|file:", text[start:]):
        return text[:start] + without_credentials(text[start:])
    if "@" in text.partition(":")[0] and _SCP_STYLE.fullmatch(text):
        return f"git+{_as_url(text.removeprefix('git+'), top)}"
    if _PATH.fullmatch(text):
        return text if os.path.isabs(text) or Path.cwd() == top else f"./{os.path.relpath(text, top)}"
    raise UsageError(
        f"--from takes a URL or a path, such as {EXAMPLE} or ./vendor/hookproof. A name is refused, "
        "since pip would look for it on the public index, where anyone can publish under it"
    )


def without_credentials(url: str) -> str:
    """The user of an SSH URL is part of the address."""
    user = r"\2@" if re.match(r"[\w+]*ssh", url) else ""
    return re.sub(r"\?[^#\s]*", "", re.sub(r"^([\w+]+://)([^/:]*)(?::[^/]*)?@", rf"\1{user}", url))


def _of_clone(folder: Path) -> str | None:
    with suppress(OSError, GitError):
        if below := _said(folder, "rev-parse", "--show-prefix").rstrip("/"):
            git(folder, "cat-file", "-e", "HEAD:./pyproject.toml")  # or it only lies in some repository
        if remote := _origin_of(folder):
            return _pinned(f"git+{remote}", _said(folder, "rev-parse", "HEAD"), below)
    return None


def _origin_of(folder: Path) -> str | None:
    with suppress(OSError, GitError):
        return _as_url(_said(folder, "remote", "get-url", "origin"), folder)
    return None


def _as_url(remote: str, folder: Path) -> str | None:
    """pip reads neither git's `host:path` nor a plain path."""
    if "::" in remote.partition("/")[0].partition("[")[0]:
        return None  # a remote helper
    if scp := _SCP_STYLE.fullmatch(remote):
        return f"ssh://{scp['host']}/{quote(scp['path'], '/~@#=')}"
    return remote.replace(" ", "%20") if "://" in remote else (folder / remote).resolve().as_uri()


def _pinned(url: str, commit: str, below: str) -> str:
    return f"hookproof @ {without_credentials(url).rstrip('/')}@{commit}{_fragment(below)}"


def _fragment(below: str) -> str:
    return f"#subdirectory={quote(below)}" if below else ""


def _said(folder: Path, *arguments: str) -> str:
    return git(folder, *arguments).decode(errors="replace").strip()
