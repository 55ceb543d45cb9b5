"""Rows that several jobs refer to, and that go when the last reference does.

Whoever adds a reference and whoever deletes one both lock the shared row, so the second to come sees what
the first did. A reference may also be copied from a row that is locked against deletion.
"""

from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Column, Connection, bindparam, delete, select

from webcluster.store.bulk import insert_rows
from webcluster.store.database import Record, batches


class SharedRows:
    """Rows are locked in the order of `key`, so that two transactions can't deadlock."""

    def __init__(self, key: Column[Any], references: Sequence[Column[Any]], *returned: Column[Any]) -> None:
        self._key = key
        listed = key.in_(bindparam("keys", expanding=True))
        unused = [
            select(column).where(column == key).limit(1).scalar_subquery().is_(None) for column in references
        ]
        self._lock = select(key).where(listed).order_by(key).with_for_update()
        self._delete = delete(key.table).where(listed, *unused).returning(key, *returned)

    def hold(self, connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
        """Inserts those of the distinct rows that are missing, and locks the others."""
        name = self._key.name
        # An update that applies to no row still locks it, and rewrites nothing.
        locking = f"ON CONFLICT ({name}) DO UPDATE SET {name} = excluded.{name} WHERE false"
        insert_rows(connection, self._key.table, sorted(rows, key=itemgetter(name)), locking)

    def release(self, connection: Connection, keys: Collection[Any]) -> list[Record]:
        """Deletes those of the rows that nothing refers to, and returns their key and `returned` columns."""
        deleted: list[Record] = []
        for batch in batches(sorted(keys)):
            # Two statements: only one that starts after the wait for the locks sees the new references.
            if connection.dialect.name != "sqlite":
                connection.execute(self._lock, {"keys": batch})
            deleted += connection.execute(self._delete, {"keys": batch})
        return deleted
