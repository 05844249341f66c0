"""Only the user gives a plugin their rights, and only at install."""

import json

import pytest

from cortex_ref.prism import CortexError
from support import needs_namespace, path_without

HTTP = {"transport": "http", "url": "http://127.0.0.1:1/mcp"}


def register_as_the_first_release_did(manager, folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    entry = {"folder": str(folder), "manifest": manifest, "enabled": True, "unconfined": False}
    (manager.home / "registry.json").write_text(json.dumps({"format": 1, "plugins": {"fake": entry}}))


@needs_namespace
def test_consent_is_audited_and_does_not_outlast_the_next_install(manager, plugin):
    """The fake server needs more than its own folder, so it starts only with the user's rights."""
    assert not manager.install(plugin(), unconfined=True)["confined"]
    manager.disable("fake")
    manager.enable("fake")
    assert manager.text("fake", "echo") == "{}"

    assert manager.install(plugin(version="2.0.0"))["confined"]
    with pytest.raises(CortexError, match="declares no permissions"):
        manager.call("fake", "echo")
    assert [record["unconfined"] for record in manager.records("fake", "installed")] == [True, False]
    assert [record["confined"] for record in manager.records("fake", "started")] == [False, True]


def test_text_is_no_consent(manager, plugin):
    with pytest.raises(CortexError, match="True or False"):
        manager.install(plugin(), unconfined="false")


@pytest.mark.parametrize("has_bubblewrap", [pytest.param(True, marks=needs_namespace), False])
def test_an_earlier_entry_is_confined_and_says_how_to_allow_more(manager, plugin, tmp_path, has_bubblewrap):
    env = None if has_bubblewrap else path_without(tmp_path / "bin", "bwrap")
    register_as_the_first_release_did(manager, folder := plugin())
    command = f"cortex-ref prism install '{folder}' --unconfined"

    [row] = manager.plugins()
    assert row["confined"] and row["note"].endswith(command)
    with pytest.raises(CortexError) as raised:
        manager.call("fake", "echo", env=env)
    assert str(raised.value).endswith(command) and not (folder / "record.jsonl").exists()

    (data := manager.home / "data/fake/kept").write_text("mine")
    manager.install(folder, unconfined=True, env=env)
    assert manager.text("fake", "echo", env=env) == "{}" and data.read_text() == "mine"


def test_an_http_server_that_declares_nothing_is_refused_with_both_remedies(manager, plugin):
    with pytest.raises(CortexError, match=r'"network": true.*--unconfined'):
        manager.install(plugin(mcp=HTTP))
    assert manager.plugins() == []


def test_a_server_that_is_only_connected_to_needs_no_consent(manager, plugin, tmp_path):
    env = path_without(tmp_path / "bin", "bwrap")
    assert manager.install(plugin(entryPoint=None, mcp=HTTP), env=env)["state"] == "stopped"
