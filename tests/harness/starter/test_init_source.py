"""Where the noxfile that `hookproof init` writes gets hookproof from. It is never a name on an index."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from harness.scenarios.scripted import GUARD, hook_plugin
from hookproof import UsageError
from hookproof.starter import source
from hookproof.starter.files import write_starter
from support import hookproof, write_files

URL = "https://example.com/ada/hookproof.git"


def git(folder, *arguments):
    argv = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *arguments]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(
        argv, cwd=folder, env=env, check=True, capture_output=True, text=True
    ).stdout.strip()


def clone(folder, origin, files=("pyproject.toml",)):
    """Gives its commit."""
    git(write_files(folder, dict.fromkeys(files, "")), "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def installed(monkeypatch):
    """Sets what pip recorded in direct_url.json, and gives the requirement."""

    def install(**record):
        found = SimpleNamespace(read_text=lambda _: json.dumps(record) if record else None)
        monkeypatch.setattr(source, "distribution", lambda _: found)
        return source.own_requirement()

    return install


@pytest.fixture
def plugin(tmp_path):
    """It has its starter scenario, so `init` plays nothing."""
    return write_files(hook_plugin(tmp_path / "p", "PreToolUse", GUARD), {"tests/starter.hookproof.yaml": ""})


def in_noxfile(root):
    [_, value] = next(
        node.value.values
        for node in ast.parse((root / "noxfile.py").read_text()).body
        if isinstance(node, ast.Assign) and node.targets[0].id == "HOOKPROOF"
    )
    return ast.literal_eval(value)


def test_a_copy_from_a_url_names_it(installed):
    checkout = {"vcs": "git", "commit_id": "abc123"}

    assert installed(url=URL, vcs_info=checkout) == f"hookproof @ git+{URL}@abc123"
    assert installed(url=URL.replace("//", "//token@"), vcs_info=checkout, subdirectory="a b") == (
        f"hookproof @ git+{URL}@abc123#subdirectory=a%20b"
    )
    assert (
        installed(url="https://example.com/h.whl", archive_info={}) == "hookproof @ https://example.com/h.whl"
    )


@pytest.mark.parametrize(
    ("origin", "url"),
    [
        (URL, URL),
        ("https://ada:p%40ss@word@example.com/ada/hookproof.git?token=1", URL),
        ("https://ghp_token@example.com/ada/hookproof.git", URL),
        ("git@example.com:ada/hookproof.git", "ssh://git@example.com/ada/hookproof.git"),
        ("work:/srv/my tools/hookproof", "ssh://work/srv/my%20tools/hookproof"),
        ("ssh://git:password@example.com:2222/hookproof", "ssh://git@example.com:2222/hookproof"),
        ("/srv/git/hookproof", "file:///srv/git/hookproof"),
    ],
)
def test_a_copy_from_a_clone_names_its_origin_and_commit(tmp_path, installed, origin, url):
    commit = clone(folder := tmp_path / "my clone", origin)

    for editable in (True, False):
        found = installed(url=folder.as_uri(), dir_info={"editable": editable})
        assert Requirement(found).url == f"git+{url}@{commit}"


def test_a_git_url_on_this_machine_gives_way_to_its_origin(tmp_path, installed):
    clone(tmp_path, URL)

    assert installed(url=tmp_path.as_uri(), vcs_info={"vcs": "git", "commit_id": "a1"}).endswith(f"{URL}@a1")


def test_a_folder_in_a_repository_counts_only_if_it_is_committed(tmp_path, installed):
    commit = clone(tmp_path, URL, ["vendor/pyproject.toml"])
    write_files(tmp_path, {"unpacked/pyproject.toml": ""})

    assert installed(url=(tmp_path / "vendor").as_uri()).endswith(f"@{commit}#subdirectory=vendor")
    assert installed(url=(tmp_path / "unpacked").as_uri()) is None


def test_with_no_origin_init_and_the_noxfile_say_what_is_needed(tmp_path, installed, plugin):
    clone(tmp_path / "clone", None)
    for record in ({"url": (tmp_path / name).as_uri()} for name in ("clone", "gone", "h.whl")):
        assert installed(**record) is None
    assert installed() is None

    assert "hookproof init --from URL" in "".join(write_starter(str(plugin), None, None, None))
    assert in_noxfile(plugin) == ""
    without = "import sys, nox.__main__; sys.modules['hookproof'] = None; nox.__main__.main()"
    ran = subprocess.run(
        [sys.executable, "-c", without, "--no-venv"], cwd=plugin, capture_output=True, text=True
    )
    assert (ran.returncode, "set HOOKPROOF in noxfile.py" in ran.stderr) == (1, True), ran.stderr


@pytest.mark.parametrize(
    "name",
    [
        "hookproof",
        " hookproof==0.1.0",
        "HookProof[test] >= 0.1",
        "acme-hookproof==1",
        "hookproof; platform_release == 'a/b'",
        "hookproof@0.1.0",
        "--index-url=https://example.com/simple",
        f"git+{URL}\nhookproof",
        "",
    ],
)
def test_from_refuses_a_name(plugin, name):
    with pytest.raises(UsageError, match="--from takes"):
        list(write_starter(str(plugin), None, None, name))
    assert not (plugin / "noxfile.py").exists()


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (f"hookproof @ git+{URL}@v1", f"hookproof @ git+{URL}@v1"),
        (f"git+{URL.replace('//', '//ada:secret@')}@v1", f"git+{URL}@v1"),
        ("git@example.com:ada/hookproof.git@v1", "git+ssh://git@example.com/ada/hookproof.git@v1"),
        ("/a \"b\" \\n '@targets@' ${{ c }} 😀", "/a \"b\" \\n '@targets@' ${{ c }} 😀"),
        ("p/vendor/h.whl", "./vendor/h.whl"),
    ],
)
def test_from_stays_text_in_the_noxfile(plugin, given, written):
    ran = hookproof("init", "p", "--from", given, cwd=Path(plugin).parent)

    assert (ran.returncode, in_noxfile(plugin), "secret" in ran.stdout) == (0, written, False)


def test_a_noxfile_that_installs_the_name_is_pointed_out(plugin):
    write_files(plugin, {"noxfile.py": 'HOOKPROOF = "hookproof==0.1.0"  # for contracts'})
    said = "".join(write_starter(str(plugin), None, None, f"git+{URL}"))

    assert "installs hookproof by name" in said and "--from was not used" in said
