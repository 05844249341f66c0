"""Take credentials and private spans out of what a cassette keeps."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from hookproof.scenarios.compression import Stream, each_stream
from hookproof.scenarios.credentials import SHAPES, holds_secret, is_credential
from hookproof.scenarios.encodings import DEEPEST, at_any_offset, bytes_of, each_encoded, from_base64, text_of
from hookproof.scenarios.known_secrets import SCRUBBED, SHORTEST, Secrets
from hookproof.scenarios.routes import json_of

FORM = re.compile(r"(?![^=&]*=+$)[\w.%\[\]-]+=[^\s&]*(&[\w.%\[\]-]+=[^\s&]*)*")
JSON_LINE = re.compile(r"(?m)^(data: ?)?([{\[].*[}\]])(?=\r?$)")
# A tag inside quotes is none. An apostrophe after a letter opens no quote, and one left open runs to the end.
_ATTRIBUTES = r"""(?:[^<>"']++|(?<=[A-Za-z])'|"[^"]*+"?|'[^']*+'?)*+"""
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)"
_BEFORE_A_VALUE = {
    re.compile(rf"""{_NAME}["']?[ \t]?[=:][ \t]*+["']?"""): re.compile(
        r"""(?<=")[^"\r\n]{6,}(?=")|(?<=')[^'\r\n]{6,}(?=')|(?!Bearer|Basic)[^\s"'&,;]{6,}"""
    ),
    re.compile(rf"<(?:\w+:)?{_NAME}(?:\s[^<>]*)?(?<!/)>(?:<!\[CDATA\[)?"): re.compile(
        r"(?s)(?<=CDATA\[).+?(?=\]\]>)|(?<=>)\s*[^<\s][^<]*(?=</)"
    ),
    re.compile(r'; name="(?P<name>[^"\r\n]+)".*\r\n(?:[\w-]+:.*\r\n)*\r\n'): re.compile(r"(?s).+?(?=\r\n--)"),
}


class Scrubber:
    """What it finds once, it also removes wherever else it stands. So scrub everything twice."""

    def __init__(self, tag: str, mask: Callable[[str], str], secrets: Secrets) -> None:
        self._tags = re.compile(rf"<\s*+(/?)\s*+{re.escape(tag)}(?![\w:.-]){_ATTRIBUTES}>?", re.IGNORECASE)
        self._mask, self.secrets = mask, secrets
        self.secret_names: set[str] = set()  # under which even an ordinary value is scrubbed

    def headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        """Less those that hold a credential."""
        kept = {}
        for name, value in headers.items():
            if is_credential(name) and holds_secret(name, value):
                self._learn_from_header(self.secrets.with_stand_ins(value))
            else:
                kept[name] = self.url(value) if name == "location" else self.text(value)
        return kept

    def url(self, url: str) -> str:
        address, mark, query = self.secrets.with_stand_ins(url).partition("?")
        query, hash_mark, fragment = query.partition("#")
        # A `/` is a digit of base64 too, so each segment is tried alone before the whole.
        address = "/".join(self._decoded(segment, 0) for segment in self._mask(address).split("/"))
        return self.text(address) + mark + self._form(query, 0) + hash_mark + self.text(fragment)

    def body(self, body: bytes, depth: int = 0) -> bytes:
        def inside(stream: Stream) -> bytes:
            plain = self.body(stream.plain, depth + 1) if depth < DEEPEST else stream.plain
            return body[stream.start : stream.end] if plain == stream.plain else stream.pack(plain)

        return each_stream(body, inside, lambda piece: bytes_of(self._document(text_of(piece), depth)))

    def text(self, text: str, depth: int = 0) -> str:
        text = "".join(self._outside_spans(self._mask(self.secrets.with_stand_ins(text))))
        text = self._decoded(SHAPES.sub(lambda found: self.secrets.learn(found[0]), text), depth)
        for before, value in _BEFORE_A_VALUE.items():
            text = "".join(self._outside_values(text, before, value))
        return text

    def _learn_from_header(self, value: str) -> None:
        self.secrets.learn(re.sub(r"^\w+ (?=\S+$)|^[\w-]+=(?!=*$)|;.*", "", value))
        others = re.findall(r"[;,] ?[\w.-]+=([\w.~+/=%-]{12,})", value)  # cookies after the first
        if basic := re.fullmatch(r"(?i)basic ([A-Za-z0-9+/]+=*)", value):
            others += from_base64(basic[1]).plain.split(":", 1)[1:]
        for other in others:
            if re.search(r"\d", other):
                self.secrets.learn(other)

    def _decoded(self, text: str, depth: int) -> str:
        """Without the known secrets, and with each encoded part scrubbed."""

        def scrubbed(plain: str) -> str:
            return plain if (new := self.body(data := bytes_of(plain), depth + 1)) == data else text_of(new)

        text = self.secrets.removed(text)
        if depth >= DEEPEST or len(text) < SHORTEST:
            return text
        text = each_encoded(text, lambda part: part.changed(scrubbed))
        return at_any_offset(text, lambda plain: self._decoded(plain, depth + 1)) if self.secrets else text

    def _document(self, text: str, depth: int) -> str:
        if (clean := self._json(text, depth)) is not None:
            return clean
        if FORM.fullmatch(text):
            return self._form(text, depth)
        lines = JSON_LINE.sub(lambda line: (line[1] or "") + (self._json(line[2], depth) or line[2]), text)
        return self.text(lines, depth)

    def _json(self, text: str, depth: int) -> str | None:
        """None where it is no object or array."""
        if text.lstrip("\ufeff \t\r\n")[:1] not in ("{", "["):
            return None
        if (value := json_of(text.removeprefix("\ufeff"))) is None:
            return None
        if (clean := self._data(value, "", depth)) == value:
            return text
        return json.dumps(clean, ensure_ascii=False).encode(errors="backslashreplace").decode()

    def _form(self, text: str, depth: int) -> str:
        def fields(form: str) -> list[tuple[str, str]]:
            return parse_qsl(form, keep_blank_values=True, errors="surrogateescape")

        # A shell script often leaves `+` and `&` unescaped, and parsing would then break a secret up.
        raw = self.secrets.removed(self.secrets.with_stand_ins(text)).split("&")
        text = "&".join(
            field if "%" in field else at_any_offset(field, self.secrets.removed) for field in raw
        )
        clean = [(self.text(name, depth), self._data(value, name, depth)) for name, value in fields(text)]
        return text if clean == fields(text) else urlencode(clean, errors="surrogateescape")

    def _data(self, value: Any, name: str, depth: int) -> Any:
        """All that lies under a credential's name is one."""
        if isinstance(value, dict):
            return {
                self.text(key, depth): self._data(item, _name_of(key, value, name), depth)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._data(item, name, depth) for item in value]
        if isinstance(value, bool | None):
            return value
        if not isinstance(value, str):
            if is_secret := type(value) is int and value > 999 and holds_secret(name, str(value)):
                self.secrets.learn(str(value))
            is_known = self.secrets.removed(self.secrets.with_stand_ins(str(value))) != str(value)
            return 0 if is_secret or is_known else value
        if value and self._holds_secret(name, value):
            return self.secrets.learn(value)
        return self._json(value, depth) or self.text(value, depth)

    def _holds_secret(self, name: str, value: str) -> bool:
        return name in self.secret_names or holds_secret(name, value)

    def _outside_values(self, text: str, before: re.Pattern[str], values: re.Pattern[str]) -> Iterator[str]:
        position = 0
        for found in before.finditer(text):
            # In running text, these are plain words.
            if found.start() < position or found["name"].lower() in ("key", "pass", "pwd", "auth", "sig"):
                continue
            value = values.match(text, found.end()) if is_credential(found["name"]) else None
            if value and self._holds_secret(found["name"], value[0]):
                if re.search(r"\d", value[0]) or found[0].startswith("<"):  # unlike `token: expired`
                    self.secrets.learn(value[0])
                yield text[position : value.start()] + SCRUBBED
                position = value.end()
        yield text[position:]

    def _outside_spans(self, text: str) -> Iterator[str]:
        """Spans may nest, and one that is never closed runs to the end."""
        depth = position = 0
        for tag in self._tags.finditer(text):
            if not depth and tag[1]:
                continue
            piece, position = text[position : tag.start()], tag.end()
            if depth:
                self.secrets.learn(piece)
            else:
                yield piece + SCRUBBED
            depth += -1 if tag[1] else 1
        if depth:
            self.secrets.learn(text[position:])
        else:
            yield text[position:]


def _name_of(key: str, table: Mapping[str, Any], outer: str) -> str:
    """The name that a member of a JSON object goes by."""
    if key.lower() == "value":
        for label in (table.get(other) for other in ("name", "key", "Name", "Key")):
            if isinstance(label, str) and is_credential(label):
                return label
    is_a_count = outer.lower().endswith("tokens") and not isinstance(table[key], str)
    if is_credential(outer) and not is_a_count and key not in ("type", "name", "id"):
        return outer
    return "" if key.lower() == "key" else key  # a credential in a URL, and far more often a word in JSON
