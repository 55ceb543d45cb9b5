"""What the tables share."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    text,
)

metadata = MetaData()

Json = JSON(none_as_null=True)
# SQLite numbers rows by itself only in a column of exactly INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")


def job_id_column(**options: Any) -> Column[str]:
    return Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, **options)


def index_where_set(name: str, column: str, *others: str) -> Index:
    """An index of only those rows in which `column` is not null."""
    is_set = text(f"{column} IS NOT NULL")
    return Index(name, *(others or [column]), sqlite_where=is_set, postgresql_where=is_set)
