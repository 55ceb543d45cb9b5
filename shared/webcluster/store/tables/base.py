"""What the tables share."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    ForeignKey,
    Integer,
    MetaData,
    Text,
)

metadata = MetaData()

Json = JSON(none_as_null=True)
# SQLite numbers rows by itself only in a column of exactly INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")


def job_id_column(**options: Any) -> Column[str]:
    return Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, **options)
