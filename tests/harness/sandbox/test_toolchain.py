"""rustup's proxies need the user's home, which a plugin does not get."""

from hookproof.sandbox.toolchain import find_toolchain
from support import write_files

PROGRAM = "#!/bin/sh\n"


def cargo_with(rustup, tmp_path, monkeypatch):
    files = {"bin/rustup": PROGRAM + rustup, "bin/cargo": PROGRAM, "bin/rg": PROGRAM, "stable/cargo": PROGRAM}
    monkeypatch.setenv("PATH", str(write_files(tmp_path, files) / "bin"))
    toolchain = find_toolchain(["cargo"])
    assert toolchain.which("rg") == str(tmp_path / "bin/rg")
    return toolchain.which("cargo")


def test_a_proxy_gives_way_to_the_real_program(tmp_path, monkeypatch):
    assert cargo_with(f"echo {tmp_path}/stable/$2", tmp_path, monkeypatch) == str(tmp_path / "stable/cargo")


def test_a_proxy_with_no_toolchain_behind_it_is_a_missing_program(tmp_path, monkeypatch):
    assert cargo_with("exit 1", tmp_path, monkeypatch) is None
