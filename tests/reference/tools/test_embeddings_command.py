"""`cortex-ref embeddings`, and that nothing else goes near the network."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cortex_ref.cli import main
from reference.support import CORTEX_REF
from reference.tools.clients import environment, in_process, titles
from reference.tools.tiny_model import write_model

HERE = Path(__file__).parent


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("CORTEX_DB", str(tmp_path / "c.db"))
    return tmp_path / "c.db"


@pytest.fixture
def embeddings(path, capsys):
    def run(*words):
        code = main(["embeddings", *map(str, words)])
        out, err = capsys.readouterr()
        return (code, err) if code else json.loads(out)

    return run


def test_use_status_update_and_off(embeddings, path, tmp_path):
    model = write_model(tmp_path / "tiny")
    with in_process("local", path) as tools:
        tools.note("Car")
        chosen = {"model": "tiny", "folder": str(model), "floor": 0.5}
        assert embeddings("use", model, "--floor", "0.5") == chosen | {"embedded": 1, "waiting": 0}
        assert titles(tools.search(query="automobile")["results"]) == ["Car"]
        tools.note("Dog")
        assert embeddings("status") == chosen | {"embedded": 1, "waiting": 1}
        assert embeddings("update") == chosen | {"embedded": 2, "waiting": 0}
        assert embeddings("off") == {"model": None, "reason": "there is no embedding model"}
        assert tools.search(query="automobile")["results"] == []
        assert tools.store.database.rows("SELECT * FROM embeddings") == []
    assert embeddings("update") == (1, "cortex-ref: there is no embedding model\n")


def test_a_model_that_does_not_work_changes_nothing(embeddings, tmp_path):
    before = embeddings("use", write_model(tmp_path / "tiny"))
    (write_model(tmp_path / "broken") / "tokenizer.json").write_text("{")
    write_model(tmp_path / "undiscerning", unknown=1)
    for folder, cause in (
        ("absent", "there is no folder"),
        (".", "must hold tokenizer.json"),
        ("broken", "cannot load the model"),
        ("undiscerning", "rates unrelated sentences 1.00, so give a --floor"),
    ):
        assert cause in embeddings("use", tmp_path / folder)[1]
    assert embeddings("status") == before


@pytest.mark.parametrize("floor", ["0", "1", "nan", "high"])
def test_a_bad_floor(embeddings, capsys, floor):
    with pytest.raises(SystemExit, match="2"):
        embeddings("use", ".", "--floor", floor)
    assert "must be a number between 0 and 1" in capsys.readouterr().err


def test_download_takes_a_model_by_name_from_the_hubs_cache(path, tmp_path):
    cached, commit = tmp_path / "hub/models--ada--tiny", "a" * 40
    (cached / "snapshots").mkdir(parents=True), (cached / "refs").mkdir()
    (cached / "refs/main").write_text(commit)
    write_model(cached / "snapshots" / commit)
    env = environment(path, HF_HUB_CACHE=str(tmp_path / "hub"), HF_HUB_OFFLINE="1")

    def download(name):
        argv = [*CORTEX_REF, "embeddings", "download", name]
        return subprocess.run(argv, env=env, capture_output=True, text=True)

    assert json.loads(download("ada/tiny").stdout)["model"] == "ada/tiny"
    failed = download("ada/absent")
    assert failed.returncode == 1 and failed.stderr.startswith("cortex-ref: cannot download ada/absent")


def test_a_save_loads_no_model_and_a_search_no_client_or_telemetry(embeddings, path, tmp_path):
    embeddings("use", write_model(tmp_path / "tiny"))
    code = """import sys; from cortex_ref.memory import Store; from cortex_ref.tools.toolbox import Toolbox
sys.addaudithook(lambda event, _: event.startswith("socket.") and print(event))
box = Toolbox(Store(sys.argv[1]), ["cortex_save", "cortex_search"])
for name, given in ("save", {"title": "Car", "content": "Red."}), ("search", {"query": "automobile"}):
    answer = box.call(box.named(f"cortex_{name}"), given)
    print({"onnxruntime", "huggingface_hub"} & set(sys.modules))
print("Red." in answer.text)"""
    (home := tmp_path / "home").mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    done = subprocess.run([sys.executable, "-c", code, path], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n{'onnxruntime'}\nTrue\n", "")
    assert list(home.iterdir()) == []  # Telemetry would leave a device id there.


@pytest.mark.parametrize(
    "stored", [HERE / "schema-1.sqlite", HERE.parents[1] / "released/schema-2.sqlite.gz"]
)
def test_memories_of_an_older_release_are_found_by_meaning(embeddings, path, tmp_path, stored):
    with (gzip.open if stored.suffix == ".gz" else open)(stored, "rb") as old, path.open("wb") as copy:
        shutil.copyfileobj(old, copy)
    assert embeddings("use", write_model(tmp_path / "tiny", ("cart trolley", "dog")))["waiting"] == 0
    with in_process("local", path) as tools:
        assert titles(tools.search(query="trolley")["results"]) == ["Cart"]


@pytest.mark.real_model
def test_the_default_model(embeddings, path):
    with in_process("local", path) as tools:
        tools.note("Prices are integers", "Store every price in cents. Floats gave totals that were off.")
        tools.note("Deploys go out on Tuesdays", "Production is updated on Tuesday mornings only.")
        tools.note("Платежи", "Повторяем платёж пять раз.")
        assert embeddings("download")["model"] == "Xenova/all-MiniLM-L6-v2"
        for query, wanted in (
            ("how should money amounts be represented", ["Prices are integers"]),
            ("when are we allowed to ship a release", ["Deploys go out on Tuesdays"]),
            ("what is the weather", []),
            ("какая сегодня погода", []),
        ):
            assert titles(tools.search(query=query)["results"]) == wanted
