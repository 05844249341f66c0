"""How to install a program that this machine lacks."""

import sys

# program: (Debian package, Homebrew formula)
_SYSTEM = {
    "bash": ("bash", "bash"),
    "bwrap": ("bubblewrap", None),
    "curl": ("curl", "curl"),
    "gh": ("gh", "gh"),
    "git": ("git", "git"),
    "jq": ("jq", "jq"),
    "node": ("nodejs", "node"),
    "notify-send": ("libnotify-bin", None),
    "npm": ("npm", "node"),
    "npx": ("npm", "node"),
    "python": ("python-is-python3", "python"),
    "python3": ("python3", "python"),
    "rg": ("ripgrep", "ripgrep"),
    "ruby": ("ruby", "ruby"),
    "shellcheck": ("shellcheck", "shellcheck"),
    "sqlite3": ("sqlite3", "sqlite"),
    "timeout": ("coreutils", "coreutils"),
    "wget": ("wget", "wget"),
}
_OTHER = {
    "bun": "npm install -g bun",
    "prettier": "npm install -g prettier",
    "ruff": "pipx install ruff",
    "uv": "pipx install uv",
    "uvx": "pipx install uv",
}


def install_hint(program: str) -> str:
    debian, brew = _SYSTEM.get(program, (None, None))
    if sys.platform == "darwin":
        command = brew and f"brew install {brew}"
    else:
        command = debian and f"apt-get install {debian}"
    command = command or _OTHER.get(program)
    return f"install `{program}`: {command}" if command else f"install `{program}` and put it on PATH"
