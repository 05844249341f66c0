"""The code tools, on a small project whose imports and tests are known."""

import os

import pytest

from cortex_ref.code_index import lookup
from reference.tools.clients import in_process
from support import write_files

SHOP = {
    "src/shop/__init__.py": "from .cart import Cart\n",
    "src/shop/money.py": "RATE = 2\n\ndef tax(x):\n    return x * RATE\n\ndef show(x):\n    return str(x)\n",
    "src/shop/cart.py": "from . import money as m\n\nclass Cart:\n    def total(self):\n"
    "        return m.tax(1)\n",
    "src/shop/orders.py": "import json, shop.mail\nfrom shop import Cart\n\n"
    "def order():\n    return Cart().total()\n",
    "src/shop/mail.py": "from shop.orders import *\n\nasync def send(to):\n    order()\n",
    "src/shop/json.py": "def loads():\n    from shop.util import late\n",
    "src/shop/util.py": "import shop.json\n\ndef late(): ...\n",
    "tests/conftest.py": "from shop import Cart\n\ndef cart():\n    return Cart()\n",
    "tests/test_money.py": "from shop.money import show, tax\n\ndef test_tax():\n    tax(1)\n\n"
    "def test_show():\n    show(1)\n",
    "tests/test_cart.py": "class TestCart:\n    def test_total(self, cart):\n        cart.total()\n",
    "tests/test_mail.py": "import shop.mail\n\ndef test_send():\n    shop.mail.send(1)\n",
    "broken.py": "\ndef (:\n",
    "web/app.ts": "export {}\n",
    ".gitignore": "build/\n",
    "build/shop/money.py": "def tax(): ...\n",
    "env/pyvenv.cfg": "",
}
NOT_INDEXED = {
    "broken.py": "syntax error on line 2",
    "build/": "ignored by .gitignore",
    "env/": "installed packages",
    "web/app.ts": "not Python",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with in_process() as tools:
        ingested = tools.ingest_code(path=str(write_files(tmp_path_factory.mktemp("shop"), SHOP)))
        assert (ingested["files"], ingested["not_indexed"]) == (11, NOT_INDEXED)
        yield tools


def names(answer):
    return [symbol["name"] for symbol in answer["symbols"]]


def test_symbols(shop):
    [total] = shop.get_code_symbols(query="cart.TOTAL")["symbols"]
    assert (total["file"], total["line"], total["signature"]) == ("src/shop/cart.py", 4, "def total(self)")
    assert names(shop.get_code_symbols(file="money.py")) == ["shop.money", "tax", "show"]
    assert names(shop.get_code_symbols(kind="class", package="shop")) == ["Cart"]
    assert names(shop.get_code_symbols(query="^(tax|send)$", is_regex=True)) == ["send", "tax"]
    limited = shop.get_code_symbols(kind="module", limit=2)
    assert (len(names(limited)), limited["total"]) == (2, 11)


@pytest.mark.parametrize(
    ("target", "hops", "expected"),
    [
        ("show", 9, {"test_money.py::test_show": 1}),
        ("shop.money.tax", 3, {"test_money.py::test_tax": 1, "test_cart.py::TestCart": 3}),
        ("RATE", 2, {"test_money.py::test_tax": 2}),
        ("Cart.total", 3, {"test_cart.py::TestCart": 2, "test_mail.py::test_send": 3}),
        ("src/shop/cart.py::Cart", 2, {"test_cart.py::TestCart": 2}),
        ("src/shop/mail.py", 3, {"test_mail.py": 1}),
        ("shop.money", 3, {"test_money.py": 1, "test_cart.py": 3}),
        ("late", 9, {}),
    ],
)
def test_the_tests_that_reach_a_target(shop, target, hops, expected):
    found = shop.code_tests(target=target, hops=hops)["tests"]
    assert {each["test"].removeprefix("tests/"): each["hops"] for each in found} == expected


def test_blast_radius(shop):
    def affected(**options):
        return [(each["name"], each["depth"]) for each in shop.get_blast_radius(**options)["affected"]]

    chain = [("src/shop/cart.py::Cart", 1), ("src/shop/orders.py::order", 2), ("src/shop/mail.py::send", 3)]
    assert affected(target="tax") == chain
    assert affected(target="tax", max_depth=1) == affected(target="tax", depth=1) == chain[:1]
    assert shop.get_blast_radius(target="tax", depth=1)["further_away"] == 2
    assert affected(target="show", include_tests=True) == [("tests/test_money.py::test_show", 1)]
    assert affected(target="orders.py") == [("src/shop/mail.py", 1)]

    change, cause = shop.note("Change"), shop.note("Cause")
    shop.relate(from_id=change, to_id=cause, relation_type="follows")
    assert (
        shop.get_blast_radius(target="tax", observation_id=change)["memories"]["neighbours"][0]["id"] == cause
    )


def test_cycles_and_architecture(shop):
    assert shop.detect_cycles()["cycles"] == [
        {"files": ["src/shop/json.py", "src/shop/util.py"], "at_import_time": False},
        {"files": ["src/shop/mail.py", "src/shop/orders.py"], "at_import_time": True},
    ]
    shape = shop.analyze_architecture()
    assert shape["clusters"] == [
        {"folder": "src/shop", "files": 7, "depends_on": {}},
        {"folder": "tests", "files": 4, "depends_on": {"src/shop": 3}},
    ]
    most_imported = {hub["file"] for hub in shape["hubs"] if hub["imported_by"] == 2}
    assert most_imported == {f"src/shop/{name}.py" for name in ("__init__", "money", "mail")}


def test_the_map_keeps_to_its_budget(shop):
    whole, short = shop.text("code_map"), shop.text("code_map", budget=50)
    assert "src/shop/cart.py\n  class Cart\n    def total(self)\n" in whole and "Left out" not in whole
    assert whole.endswith(f"Not indexed (4): {', '.join(NOT_INDEXED)}")
    assert len(short) <= 200 and "def tax(x)" in short and "Left out for size" in short
    assert "def tax(x)" in shop.text("get_agent_context", include_repo_map=True)


def test_every_result_names_what_was_not_indexed(shop):
    answers = [shop.get_code_symbols(), shop.detect_cycles(), shop.analyze_architecture()]
    answers += [shop.code_tests(target="tax"), shop.get_blast_radius(target="tax")]
    assert all(answer["not_indexed"] == NOT_INDEXED for answer in answers)


def test_bad_calls_name_their_cause_and_keep_the_index(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(lookup, "REGEX_SECONDS", 0.3)
    assert "must be a folder" in shop.error("ingest_code", path=str(tmp_path / "none"))
    assert "no Python source" in shop.error("ingest_code", path=str(tmp_path))
    assert "cannot be used" in shop.error("ingest_code", path="a\0b")
    assert "call cortex_ingest_code first" in shop.error("detect_cycles", project="other")
    assert "broken.py is not indexed: syntax error" in shop.error("code_tests", target="broken.py")
    assert shop.error("get_blast_radius", target="nothing").startswith("not_found")
    assert "is named 'nothing'" in shop.error("code_tests", target="nothing")
    assert "not a regular expression" in shop.error("get_code_symbols", query="(", is_regex=True)
    assert "simplify it" in shop.error("get_code_symbols", query="((.*)*)*!", is_regex=True)
    assert shop.get_code_symbols(kind="module")["total"] == 11


def test_awkward_files_are_named_and_nothing_is_run(local, tmp_path):
    files = {
        "a.py": f"# coding: latin-1\nopen({str(tmp_path / 'ran')!r}, 'w')\ndef café(): ...\n".encode(
            "latin-1"
        ),
        "b.py": b"\xef\xbb\xbfdef marked(): ...\r\n",
        "binary.py": b"\xff\0",
        "deep.py": "x = " + "+".join("1" * 100_000),
        "huge.py": "#" * 2**21,
        "x.py": "",
        "y.py": "",
    }
    write_files(tmp_path, files)
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.py")
    ingested = local.ingest_code(path=str(tmp_path), max_files=3)

    assert set(ingested["not_indexed"]) == {"binary.py", "deep.py", "huge.py", "y.py", "loop", "pipe.py"}
    assert (
        names(local.get_code_symbols(kind="func")) == ["café", "marked"] and not (tmp_path / "ran").exists()
    )
    (tmp_path / "a.py").unlink()
    assert local.detect_cycles()["changed_since_indexing"] == ["a.py"]
    assert local.ingest_code(path=str(tmp_path))["changed_since_indexing"] == []
    assert names(local.get_code_symbols(kind="func")) == ["marked"]


def test_a_package_can_be_indexed_from_inside(local, tmp_path):
    local.ingest_code(path=str(write_files(tmp_path, SHOP) / "src/shop"))
    assert [each["name"] for each in local.get_blast_radius(target="Cart", depth=1)["affected"]] == [
        "orders.py::order"
    ]
