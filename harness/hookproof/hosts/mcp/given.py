"""A server that the user names: its URL, or its command with the files that the command needs."""

import os
import re
import shlex
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from hookproof.engine.config import McpConfig
from hookproof.fakes.http import is_local
from hookproof.hosts.mcp.mirror import Mirror
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.model.errors import UsageError

TOKEN_VARIABLE = "HOOKPROOF_MCP_TOKEN"
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SHELL_OPERATORS = ("&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1", "2>/dev/null")


def url_problem(url: str, schemes: tuple[str, ...] = ("http", "https")) -> str | None:
    """Completes "The URL ..."."""
    try:
        aim = urlsplit(url)
        port = aim.port
    except ValueError as error:
        return f"is malformed ({error})"
    if aim.scheme not in schemes:
        return f"must start with {' or '.join(f'{scheme}://' for scheme in schemes)}"
    if not aim.hostname or re.search(r"[\s<>]", aim.netloc) or port == 0:
        return "has no valid host"
    return None


def given_server(text: str, folder: Path, config: McpConfig) -> Server:
    """`text` is split as a shell would split it in `folder`, and no shell runs it."""
    if re.match(r"\w+://|(localhost|[\d.]+):\d+(/|$)", text):
        if problem := url_problem(text):
            raise UsageError(f"--mcp {text}: the URL {problem}")
        return Server(text, config=config, url=text, token=_token_for(text))
    try:
        words = [text] if os.path.isfile(folder / text) else shlex.split(text)
    except ValueError as error:
        raise UsageError(f"--mcp {text}: {str(error).lower()}") from None
    if operator := next((word for word in words if word in _SHELL_OPERATORS), None):
        raise UsageError(f"--mcp runs no shell, so `{operator}` means nothing; write \"sh -c '...'\"")
    env: dict[str, str] = {}
    while words and _ASSIGNMENT.match(words[0]):
        name, _, value = words.pop(0).partition("=")
        env[name] = value
    if not words or not words[0] or "\0" in text:
        raise UsageError("--mcp needs a command or a URL")
    argv = [os.path.expanduser(word) if word.startswith("~/") else word for word in words]
    mirror = Mirror(folder, [*argv, *env.values()], [*config.env.values()])
    return Server(
        text,
        config=config,
        argv=argv,
        env=env,
        files=mirror.sources,
        lay_out=partial(lay_out_command, mirror, argv, {**config.env, **env}),
        readable=mirror.readable,
    )


def _token_for(url: str) -> str:
    """From the environment, since a command line is repeated in reports."""
    token, aim = os.environ.get(TOKEN_VARIABLE, ""), urlsplit(url)
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError(f"{TOKEN_VARIABLE} must be printable ASCII with no spaces")
    if token and aim.scheme == "http" and not is_local(aim.hostname or ""):
        raise UsageError(
            f"--mcp {url}: {TOKEN_VARIABLE} is not sent over plain HTTP off loopback; use https://"
        )
    return token


def lay_out_command(mirror: Mirror, argv: list[str], env: dict[str, str], world: Path) -> Launch:
    base = world / "files"
    mirror.create(base)
    moved = partial(mirror.moved, base)
    # What `pip install --user` installed is found by way of the home folder.
    own = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUSERBASE": str(mirror.user_base)}
    env = own | {name: moved(value) for name, value in env.items()}
    install = mirror.place(base, mirror.sources.root)
    return Launch(list(map(moved, argv)), env, mirror.place(base, mirror.cwd), install, linked=mirror.linked)
