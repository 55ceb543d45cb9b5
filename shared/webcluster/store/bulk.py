"""Inserts many rows at once.

SQLAlchemy would prepare each row in Python, and PostgreSQL would then parse and plan a statement for each.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import JSON, Column, Connection, Double, Table

from webcluster.store.database import batches


def insert_rows(
    connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], on_conflict: str = ""
) -> None:
    """All rows have the same keys. `on_conflict` is SQL, which both databases write alike."""
    dialect = connection.dialect
    for batch in batches(rows):
        columns = [table.c[name] for name in batch[0]]
        values = [_for_driver(column, [row[column.name] for row in batch]) for column in columns]
        names = ", ".join(dialect.identifier_preparer.quote(column.name) for column in columns)
        if dialect.name == "sqlite":
            source = f"VALUES ({', '.join('?' * len(columns))})"
            parameters: Any = list(zip(*values, strict=True))
        else:
            arrays = (f"%b::{column.type.compile(dialect)}[]" for column in columns)
            source, parameters = f"SELECT * FROM unnest({', '.join(arrays)})", tuple(values)
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) {source} {on_conflict}", parameters)


def _for_driver(column: Column[Any], values: list[Any]) -> list[Any]:
    if not isinstance(column.type, JSON | Double):
        return values
    convert = json.dumps if isinstance(column.type, JSON) else float
    return [None if value is None else convert(value) for value in values]
