import os
import subprocess

import pytest

from hookproof.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The command line, in this process and in `tmp_path`. Returns the exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)

    def run(*arguments):
        code = main([*map(str, arguments)])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def git(tmp_path):
    def run(*arguments, cwd=tmp_path):
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
        settings = ("user.name=Ada", "user.email=ada@example.com", "init.defaultBranch=main")
        argv = ["git", *(word for setting in settings for word in ("-c", setting)), *map(str, arguments)]
        return subprocess.run(argv, cwd=cwd, env=env, check=True, capture_output=True, text=True).stdout

    return run
