"""The manifest, the `.cpx`, the installed layout and the command line."""

import io
import json
import os
import re
import subprocess
import sys
import tarfile
from contextlib import nullcontext
from pathlib import Path

import pytest

from cortex_ref.memory.errors import Invalid
from cortex_ref.sdk import assets
from cortex_ref.sdk.errors import BadManifest
from cortex_ref.sdk.home import SdkHome
from cortex_ref.sdk.packing import pack
from cortex_ref.sdk.validation import parse_manifest
from support import write_files

HEAD = 'name = "p"\nversion = "1"\ndescription = "d"\ncortex_version = "1.5.0"\n'
NATIVE = '[native]\nlibrary = "lib/libp.so"\nisolation = "trusted_in_process"\nabi_version = 1\n'
EVERY_TABLE = """author = "a"
trust = "reviewed_process"
plugin_type = "Memory"
dependencies = ["q"]
capabilities = { file_read = ["a"], file_write = [], network = [], process = true, secrets = true }
sandbox = { network = "allowlist", filesystem = "declared_paths", writable_paths = ["a"], memory_mb = 1 }
[package]
publisher_id = "a"
conformance = { suite = "s", passed = true, checks = [{ name = "c", passed = true }] }
"""


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def archive_of(path, files, *odd):
    with tarfile.open(path, "w:gz") as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(text), 0o6777
            tar.addfile(entry, io.BytesIO(text.encode()))
        for name, kind in odd:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, "manifest.toml"
            tar.addfile(entry)
    return path


@pytest.mark.parametrize(
    "text", [HEAD + NATIVE, HEAD + EVERY_TABLE, "\ufeff" + HEAD.replace("1.5.0", ">=1.2.9")]
)
def test_manifests_that_load(text):
    assert parse_manifest(text.replace("\n", "\r\n").encode()).name == "p"


@pytest.mark.parametrize(
    ("text", "key"),
    [
        *((HEAD.replace("1.5.0", v), "cortex_version") for v in ("1.5", "1.5.0-rc1", "")),
        *((HEAD.replace('"p"', f'"{name}"'), "name") for name in ("../p", "..", "p.bak", "")),
        (HEAD.replace('"1"', '"1/../.."'), "version"),
        (HEAD + 'trust = "quarantined"', "trust"),
        (HEAD + 'trust = "reviewed_process"\n' + NATIVE, "trust"),
        (HEAD + "capabilities.secrets = true", "secrets"),
        (HEAD + "sandbox.uid_drop = true", "uid_drop"),
        (HEAD + "sandbox.memory_mb = 1.0", "memory_mb"),
        (HEAD + NATIVE.replace("= 1", "= 2"), "abi_version"),
        (HEAD + NATIVE.replace("lib/", "../"), "library"),
    ],
)
def test_manifests_that_are_refused(text, key):
    with pytest.raises(BadManifest) as refusal:
        parse_manifest(text.encode())
    assert [problem.pointer[-1] for problem in refusal.value.problems] == [key]


@pytest.mark.parametrize(
    ("asked", "host", "fits"),
    [
        ("1.5.9", None, True),
        ("1.6.0", None, False),
        ("0.5.0", None, False),
        ("1.6.1", "1.6", True),
        ("1.5.0", "1.10.2", True),
        ("1.5.0", "1.4.0", False),
        ("1.5.0", "2.5", False),
    ],
)
def test_a_host_takes_the_plugins_that_fit_its_version(asked, host, fits, plugin, tmp_path):
    manifest = plugin() / "manifest.toml"
    manifest.write_text(manifest.read_text().replace("1.5.0", asked))
    home = SdkHome.at(tmp_path / "home", {"CORTEX_SDK_HOST_VERSION": host} if host else {})
    with nullcontext() if fits else pytest.raises(BadManifest, match=f"asks for {asked}, and this host is"):
        home.install(pack(manifest.parent, tmp_path))
    assert home.names() == ["p"] * fits


def test_an_older_host_does_not_load_what_a_newer_one_installed(plugin, host, tmp_path):
    manifest = plugin() / "manifest.toml"
    manifest.write_text(manifest.read_text().replace("1.5.0", "1.6.1"))
    SdkHome.at(tmp_path / "home", {"CORTEX_SDK_HOST_VERSION": "1.6.1"}).install(manifest.parent)
    with pytest.raises(BadManifest, match=r"this host is 1\.5"):
        host.tools("p")
    with pytest.raises(Invalid, match="'new' is no version of the host"):
        SdkHome.at(tmp_path, {"CORTEX_SDK_HOST_VERSION": "new"})


def test_only_assets_are_packed_and_installed_and_the_archive_is_reproducible(plugin, home, tmp_path):
    extra = ("skills/a/SKILL.md", "lib/.env", "lib/old.BAK/x", "prompts/a~", "README.md", "bin/other")
    root = plugin(files=dict.fromkeys(extra, "x"))
    (root / "lib/outside").symlink_to(write_files(tmp_path, {"secret": "x"}) / "secret")
    (root / "lib/loop").symlink_to(".")
    first = (archive := pack(root, tmp_path)).read_bytes()
    os.utime(root / "lib/tool", (1, 1))
    (root / "manifest.toml").chmod(0o600)
    assert pack(root, tmp_path).read_bytes() == first and first[4:8] == bytes(4)
    assert re.fullmatch(r"plugin-v1\.0\.0-(linux|macos)-(amd|arm)64\.cpx", archive.name)
    for source in (root, archive):
        home.install(source)
        assert files_in(home.plugins) == ["p/lib/tool", "p/manifest.toml", "p/skills/a/SKILL.md"]


def test_the_library_comes_from_lib_then_release_then_debug(home, tmp_path):
    for place in ("target/debug", "target/release", "lib"):
        home.install(write_files(tmp_path / "p", {"manifest.toml": HEAD + NATIVE, f"{place}/libp.so": place}))
        assert (home.folder("p") / "lib/libp.so").read_text() == place


def test_an_archive_made_by_another_program_opens(plugin, home, host, tmp_path):
    files = {f"./{name}": (plugin() / name).read_text() for name in ("manifest.toml", "lib/tool")}
    home.install(archive_of(tmp_path / "a.cpx", files | {"lib/.hidden": "", "other": ""}))
    assert host.call("p", "t", {}).output == "hi" and len(files_in(home.plugins)) == 2
    assert (home.folder("p") / "lib/tool").stat().st_mode & 0o7777 == 0o755


@pytest.mark.parametrize(
    ("files", "odd", "reason"),
    [
        ({"lib/../../x": ""}, (), "outside"),
        ({"/x": ""}, (), "outside"),
        ({}, [("lib/a", tarfile.SYMTYPE)], "link"),
        ({}, [("lib/a", tarfile.LNKTYPE)], "link"),
        ({"./manifest.toml": HEAD}, (), "twice"),
        ({"lib/a/b": "", "lib/a.txt": "", "lib/a": ""}, (), "as a file, and as the folder"),
        ({f"lib/{'é' * 128}": ""}, (), "too long"),
        ({"lib/" * 300 + "a": ""}, (), "too long"),
        ({"lib/a": "0" * 2_000_000}, (), "may hold"),
        ({"manifest.toml": HEAD + NATIVE}, (), "lacks lib/libp.so"),
    ],
)
def test_a_refused_archive_leaves_the_previous_install(
    files, odd, reason, plugin, home, tmp_path, monkeypatch
):
    monkeypatch.setattr(assets, "MOST_BYTES", 1_000_000)
    home.install(plugin())
    archive = archive_of(tmp_path / "a.cpx", {"manifest.toml": HEAD, **files}, *odd)
    before = files_in(tmp_path)
    with pytest.raises(Invalid, match=reason):
        home.install(archive)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    ("text", "mode", "reason"),
    [(b"#!/bin/sh\n", 0o644, "chmod"), (b"#!/bin/sh\r\n", 0o755, "CRLF"), (b"true\n", 0o755, "no #!")],
)
def test_a_command_that_cannot_run_replaces_nothing(text, mode, reason, plugin, home, host, tmp_path):
    home.install(root := plugin())
    (root / "lib/tool").write_bytes(text)
    (root / "lib/tool").chmod(mode)
    for source in (root, pack(root, tmp_path)):
        with pytest.raises(Invalid, match=reason):
            home.install(source)
    assert host.call("p", "t", {}).output == "hi"


def test_a_cut_archive_is_refused(plugin, home, tmp_path):
    (archive := pack(plugin(), tmp_path)).write_bytes(archive.read_bytes()[:-4])
    with pytest.raises(Invalid, match="not a whole"):
        home.install(archive)


def test_an_install_that_fails_or_is_cut_off_between_its_renames_loses_nothing(
    plugin, home, host, monkeypatch
):
    home.install(plugin())
    rename = Path.rename
    with monkeypatch.context() as patched, pytest.raises(OSError):
        patched.setattr(
            Path, "rename", lambda old, new: rename(old, new if old.name != "plugin" else new / "a/b")
        )
        home.install(plugin("echo '\"new\"'"))
    assert host.call("p", "t", {}).output == "hi"
    home.folder("p").rename(home.plugins / "p.bak")
    assert home.names() == ["p"] and host.call("p", "t", {}).output == "hi"
    home.install(plugin("echo '\"new\"'"))
    assert os.listdir(home.plugins) == ["p"] and host.call("p", "t", {}).output == "new"


def test_the_command_line(example, tmp_path):
    def cortex(*arguments, code=0, says="", **env):
        argv = [Path(sys.executable).with_name("cortex-ref"), *arguments]
        env = {**os.environ, "CORTEX_SDK_HOME": str(tmp_path / "home"), **env}
        ran = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert ran.returncode == code and "Traceback" not in ran.stderr, ran.stderr
        assert says in ran.stderr
        return ran.stdout

    cortex("--new-process-plugin", "hello")
    assert sorted(os.listdir(tmp_path / "cortex-plugin-hello")) == [
        "README.md",
        "bin",
        "manifest.toml",
        "prompts",
        "skills",
    ]
    for arguments in (["--new-process-plugin", "hello"], ["--new-process-plugin", "../a"], []):
        cortex(*arguments, code=2)
    cortex("plugin", "install", cortex("plugin", "pack", "cortex-plugin-hello").strip())
    assert json.loads(cortex("plugin", "list"))[0]["tools"] == ["hello"]
    text = 'é "input": "x" \\\n'
    assert (
        json.loads(cortex("plugin", "call", "hello", "hello", json.dumps({"input": text})))["output"] == text
    )
    assert json.loads(cortex("plugin", "call", "hello", "hello", "{}", code=1, says="not called"))["is_error"]
    cortex("plugin", "call", "hello", "hello", "{", code=2)
    cortex("plugin", "install", example("native-c"), code=127, PATH="")
