"""What the stored records share. The store sets these fields when it adds a record."""

from dataclasses import dataclass, field


@dataclass(eq=False, kw_only=True)
class Record:
    project_id: int = field(init=False)


@dataclass(eq=False, kw_only=True)
class KeyedRecord(Record):
    key: int = field(init=False)  # rises, and is never given out again
