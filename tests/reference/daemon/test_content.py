"""Attachments as MCP content."""

import os

import pytest

from cortex_ref.daemon import content
from cortex_ref.sdk.wire_types import Attachment, ToolResult


def blocks(folder, *urls, mime="image/png", revision="2025-11-25"):
    media = [Attachment(media_type="file", mime_type=mime, url=url, caption="A chart") for url in urls]
    result = content.mcp_result(ToolResult(output="Made.", media=media, is_error=False), folder, revision)
    text, *rest = result.model_dump(by_alias=True, exclude_none=True)["content"]
    assert text == {"type": "text", "text": "Made."} and not result.is_error
    return rest


def test_every_way_to_name_the_same_bytes(tmp_path):
    (file := tmp_path / "at 12:00 #1.png").write_text("pixel")
    urls = (file.name, str(file), file.as_uri(), "data:,pi%78el", "DATA:image/png;base64,cGl4\nZWw")
    image = {"type": "image", "data": "cGl4ZWw=", "mimeType": "image/png", "_meta": {"caption": "A chart"}}
    assert blocks(tmp_path, *urls) == [image] * 5
    assert blocks(tmp_path, file.name, mime="application/pdf")[0]["resource"]["uri"] == file.as_uri()


@pytest.mark.parametrize("url", ["absent.png", "pipe", ".", "data:image/png", "data:;base64,a", "a\0", "//["])
def test_an_attachment_that_cannot_be_read_is_named_and_costs_no_other(url, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    note, image = blocks(tmp_path, url, "data:,pixel")
    assert note["text"].startswith(f"[Attachment 1 is left out. {url}: ") and image["type"] == "image"


def test_a_file_beyond_the_limit_of_a_result_is_linked(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MOST_BYTES", 8)
    (tmp_path / "a.png").write_text("pixel")
    kinds = [block["type"] for block in blocks(tmp_path, "a.png", "a.png", "data:,pixel")]
    assert kinds == ["image", "resource_link", "text"]


def test_an_old_client_gets_only_the_kinds_that_it_knows(tmp_path):
    got = blocks(tmp_path, "data:,sound", "https://media.invalid/a", mime="audio/wav", revision="2024-11-05")
    assert [block["resource"]["mimeType"] for block in got] == ["audio/wav", "text/uri-list"]
