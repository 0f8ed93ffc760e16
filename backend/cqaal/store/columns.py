"""Column types that hold the domain's own values."""

from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args

from pydantic import TypeAdapter
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    Enum,
    Integer,
    Text,
    TypeDecorator,
)


class Moment(TypeDecorator[datetime]):
    """A time with its zone, kept as plain UTC because SQLite has no zones."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Shaped(TypeDecorator[Any]):
    """JSON that comes back as the type `shape`. Replace such a value; never change it in place."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else _adapter(self.shape).dump_python(value, mode="json")

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else _adapter(self.shape).validate_python(value)


_PLAIN = {str: Text, int: Integer, float: Double, bool: Boolean, datetime: Moment}


def column_for(key: str, hint: Any, stored_name: str | None = None) -> Column[Any]:
    """The column for a field of that type. What is neither plain nor an enumeration is JSON."""
    kind, *others = get_args(hint) if isinstance(hint, UnionType) else (hint,)
    stored: Any = _PLAIN.get(kind) or Shaped(kind)
    if isinstance(kind, type) and issubclass(kind, StrEnum):
        # Kept as its plain value, so that a new member needs no migration.
        stored = Enum(kind, native_enum=False, length=32, values_callable=lambda k: [*map(str, k)])
    return Column(stored_name or key, stored, key=key, nullable=NoneType in others or kind is Any)


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
