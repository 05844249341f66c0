"""A package index and an npm registry of the test's own, on this machine's loopback."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import write_files


def tarball(top, files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


class Registry:
    def __init__(self, folder):
        self.folder, self.asked = folder, []
        registry = self

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *_):
                registry.asked.append(self.path)

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def wheel(self, name, code, version="1.0"):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as wheel:
            info = f"{name}-{version}.dist-info"
            wheel.writestr(f"{name}.py", code)
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
            wheel.writestr(f"{info}/RECORD", "")
        write_files(self.folder, {f"simple/{name}/{name}-{version}-py3-none-any.whl": data.getvalue()})

    def sdist(self, name, setup):
        archive = tarball(f"{name}-1.0", {"setup.py": setup})
        write_files(self.folder, {f"simple/{name}/{name}-1.0.tar.gz": archive})

    def npm(self, name, code, **more):
        """Gives the package's entry for a lockfile."""
        manifest = {"name": name, "version": "1.0.0", "bin": {name: "index.js"}, **more}
        files = {"package.json": json.dumps(manifest), "index.js": f"#!/usr/bin/env node\n{code}"}
        archive, path = tarball("package", files), f"tarballs/{name}-1.0.0.tgz"
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(archive).digest()).decode()
        version = {**manifest, "dist": {"tarball": f"{self.url}/{path}", "integrity": integrity}}
        listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        write_files(self.folder, {path: archive, name: json.dumps(listing)})
        return {"version": "1.0.0", "integrity": integrity, "bin": manifest["bin"]}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    return tmp_path / "cache"


@pytest.fixture
def registry(tmp_path, monkeypatch, cache):
    """The user's own settings name it."""
    registry = Registry(tmp_path / "registry")
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{registry.url}/simple")
    monkeypatch.setenv("npm_config_registry", registry.url)
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=registry.server.serve_forever, args=[0.01], daemon=True).start()
    yield registry
    registry.server.shutdown()
    registry.server.server_close()
