"""Answer a plugin's requests from a cassette."""

import re
import threading
from collections import Counter
from dataclasses import replace

from hookproof.fakes.http import Reply
from hookproof.model.activity import Request
from hookproof.scenarios.cassette import Interaction, cassette_of, read_cassette, scrubbed, scrubber_for
from hookproof.scenarios.credentials import is_credential
from hookproof.scenarios.encodings import bytes_of, text_of
from hookproof.scenarios.known_secrets import SCRUBBED
from hookproof.scenarios.request_matching import ID
from hookproof.scenarios.routes import Unanswered, nearest
from hookproof.scenarios.workspace import StandIns
from hookproof.scenarios.written import WrittenScenario

_SCRUBBED_NAME = re.compile(rf'(?<![\w.-])([\w.-]++)(?:=|\\*": ?\\*"){SCRUBBED}')


class Replay:
    """Equal requests get their recorded replies in turn, and the last one repeats."""

    def __init__(self, script: WrittenScenario, tag: str, stand_ins: StandIns) -> None:
        self._path, self._ignored = cassette_of(script)
        self._scrubber, self._stand_ins = scrubber_for(script, tag, stand_ins, {}), stand_ins
        self._interactions = read_cassette(self._path)
        for each in self._interactions:
            names = _SCRUBBED_NAME.findall(f"{each.url} {text_of(bytes_of(each.body))}")
            self._scrubber.secret_names.update(filter(is_credential, names))
        self._recorded: dict[str, list[Interaction]] = {}
        self._secrets_known = -1  # when `_recorded` was made
        self._uses, self._lock = Counter[str](), threading.Lock()
        self._ids: dict[str, str] = {}
        self._index()  # now, while no hook waits for it

    def reply(self, request: Request) -> Reply:
        with self._lock:
            sent = scrubbed(self._scrubber, request, Reply())
            self._index()
            if (key := self._key(sent)) not in self._recorded:
                raise Unanswered(f"which {self._path.name} does not hold.{self._nearest(key)}")
            self._uses[key] += 1
            recorded = self._recorded[key][: self._uses[key]][-1]
            # A service echoes ids, and this session has new ones.
            self._ids |= dict(zip(recorded.ids(), sent.ids(), strict=False))
            text = ID.sub(lambda found: self._ids.get(found[0], found[0]), text_of(recorded.reply.body))
            return replace(recorded.reply, body=bytes_of(self._stand_ins.fill(text)))

    def _key(self, interaction: Interaction) -> str:
        url, body = self._scrubber.url(interaction.url), self._scrubber.body(bytes_of(interaction.body))
        return replace(interaction, url=url, body=body).likeness(self._ignored)

    def _index(self) -> None:
        """Both sides are scrubbed alike, since whatever wrote the cassette may have scrubbed less."""
        for _ in range(2):  # the first pass may find secrets
            if self._secrets_known != (known := len(self._scrubber.secrets.learned)):
                self._secrets_known, self._recorded = known, {}
                for interaction in self._interactions:
                    self._recorded.setdefault(self._key(interaction), []).append(interaction)

    def _nearest(self, key: str) -> str:
        starts = {known[:2000]: known for known in self._recorded}
        if not (near := nearest(key, starts)):
            return ""
        near = starts[near]
        same = next(
            (n for n, (a, b) in enumerate(zip(key, near, strict=False)) if a != b), min(len(key), len(near))
        )

        def shown(text: str) -> str:
            return text[:260] if same < 200 else f"{text[:70]} ... {text[same - 40 : same + 150]}"

        return f"\n  sent     {shown(key)}\n  nearest  {shown(near)}"
