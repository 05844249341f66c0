"""A marketplace's file, as it was read."""

from typing import Any

from hookproof import Finding, Target
from hookproof.common.documents import Document, DocumentError, Pointer, read_json
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.marketplace import MARKETPLACE
from hookproof.model.results import Status


class MarketplaceEvidence:
    def __init__(self, target: Target, _: Lab) -> None:
        self.root, self.error = target.root, None
        try:
            self.document = read_json(target.root, MARKETPLACE, bom_allowed=True)
        except DocumentError as error:
            self.document, self.error = Document(MARKETPLACE, None, {}), error

    @property
    def entries(self) -> list[tuple[int, dict[str, Any]]]:
        listed = self.document.value.get("plugins") if isinstance(self.document.value, dict) else None
        numbered = enumerate(listed if isinstance(listed, list) else ())
        return [(index, entry) for index, entry in numbered if isinstance(entry, dict)]

    def finding(self, at: Pointer, message: str, fix: str | None, status: Status | None = None) -> Finding:
        return Finding(message, MARKETPLACE, self.document.line(at), fix, status=status)
