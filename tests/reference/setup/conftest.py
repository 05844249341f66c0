import sys

import pytest

from cortex_ref.cli import main


class User:
    """A scratch home, and a cortex-ref whose path needs quoting everywhere. It notes how it was called."""

    def __init__(self, root, capsys):
        self.home = root / "ann o'neil"
        self.program = root / 'a "b" $(c) `d` \\ é {env:HOME}' / "cortex-ref"
        self.calls = root / "calls"
        self._capsys = capsys
        self.home.mkdir()
        self.program.parent.mkdir()
        self.program.write_text(f'#!/bin/sh\necho "$@" >> {self.calls}\nexit 1\n')
        self.program.chmod(0o755)

    def setup(self, *arguments, status=0):
        assert main(["setup", *arguments]) == status
        return "".join(self._capsys.readouterr())

    def files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}


@pytest.fixture
def user(tmp_path, monkeypatch, capsys):
    user = User(tmp_path, capsys)
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.setattr(sys, "argv", [str(user.program)])
    return user
