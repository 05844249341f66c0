"""A tool's result as MCP content: its text first, and then a block for each attachment."""

import base64
import os
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes, urlsplit

from mcp import types

from cortex_ref.agent_plugins.files import open_regular
from cortex_ref.sdk.wire_types import Attachment, ToolResult

MOST_BYTES = 5 * 1024**2  # of the media in one result
_WITH_AUDIO, _WITH_LINKS = "2025-03-26", "2025-06-18"  # the first revisions of MCP to have those


def mcp_result(result: ToolResult, folder: Path, revision: str) -> types.CallToolResult:
    blocks: list[types.ContentBlock] = [types.TextContent(text=result.output)]
    room = MOST_BYTES
    for number, media in enumerate(result.media, 1):
        try:
            uri, data = _fetched(media.url, folder, room, number)
        except (OSError, ValueError) as error:
            why = f"{media.url[:200]}: {error.strerror if isinstance(error, OSError) else error}"
            blocks.append(types.TextContent(text=f"[Attachment {number} is left out. {why}]"))
            continue
        room -= len(data or b"")
        blocks.append(_link(media, uri, revision) if data is None else _inline(media, uri, data, revision))
    return types.CallToolResult(content=blocks, is_error=result.is_error)


def _fetched(url: str, folder: Path, room: int, number: int) -> tuple[str, bytes | None]:
    """Its URI, and its bytes unless it is remote or a large file. The daemon downloads nothing."""
    if url[:5].lower() == "data:":
        head, comma, rest = url.partition(",")
        data = unquote_to_bytes(rest)
        if head.lower().endswith(";base64"):
            data = base64.b64decode(b"".join(data.split()) + b"==")
        if not comma or len(data) > room:
            raise ValueError(f"a result holds {MOST_BYTES >> 20} MiB of media" if comma else "it has no data")
        return f"attachment:{number}", data
    parts = urlsplit(url)
    if parts.scheme not in ("", "file") and not os.path.exists(folder / url):
        return url, None
    path = Path(os.path.realpath(folder / (unquote(parts.path) if parts.scheme == "file" else url)))
    with open(open_regular(path), "rb") as file:
        data = file.read(room + 1)
    return path.as_uri(), data if len(data) <= room else None


def _inline(media: Attachment, uri: str, data: bytes, revision: str) -> types.ContentBlock:
    encoded, kind, meta = base64.b64encode(data).decode(), media.mime_type.partition("/")[0], _meta(media)
    if kind == "image":
        return types.ImageContent(data=encoded, mime_type=media.mime_type, _meta=meta)
    if kind == "audio" and revision >= _WITH_AUDIO:
        return types.AudioContent(data=encoded, mime_type=media.mime_type, _meta=meta)
    blob = types.BlobResourceContents(uri=uri, mime_type=media.mime_type, blob=encoded)
    return types.EmbeddedResource(resource=blob, _meta=meta)


def _link(media: Attachment, uri: str, revision: str) -> types.ContentBlock:
    if revision < _WITH_LINKS:
        listed = types.TextResourceContents(uri=uri, mime_type="text/uri-list", text=uri)
        return types.EmbeddedResource(resource=listed, _meta=_meta(media))
    name = unquote(os.path.basename(urlsplit(uri).path)) or uri
    return types.ResourceLink(
        uri=uri, name=name, mime_type=media.mime_type, description=media.caption, size=media.size
    )


def _meta(media: Attachment) -> dict[str, str] | None:
    return {"caption": media.caption} if media.caption else None
