"""The ids that callers see: row numbers, or in server mode the UUIDs that stand for them."""

import re

from cortex_ref.memory.database import Database
from cortex_ref.memory.errors import Invalid, NotFound
from cortex_ref.memory.fields import Record, whole_number

UUID_PATTERN = "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"


class Ids:
    def __init__(self, database: Database, *, are_public: bool) -> None:
        self._database = database
        self.are_public = are_public

    def of(self, row_id: int, kind: str = "observation") -> int | str:
        if not self.are_public:
            return row_id
        [found] = self._database.rows("SELECT uuid FROM public_ids WHERE kind = ? AND id = ?", kind, row_id)
        return str(found["uuid"])

    def shown(self, record: Record, kind: str = "observation") -> Record:
        return {**record, "id": self.of(record["id"], kind)}

    def row(self, given: int | str, *, or_deleted: bool = False) -> int:
        """The row of the observation that a caller names."""
        if not self.are_public:
            return whole_number("the observation id", str(given), least=1, code="invalid_id")
        if not re.fullmatch(UUID_PATTERN, str(given)):
            raise Invalid("in server mode, an observation id is a UUID", "invalid_id")
        found = self._database.rows(
            """SELECT id FROM public_ids WHERE uuid = ? AND kind = 'observation'
               AND (? OR EXISTS (SELECT 1 FROM observations WHERE id = public_ids.id))""",
            str(given).lower(),
            or_deleted,
        )
        if not found:
            raise NotFound(f"no observation has the id {given}")
        return int(found[0]["id"])
