"""The database's clock. A worker whose own clock is ahead would take all the others for dead."""

from typing import Any

from sqlalchemy import Double
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement


class Now(FunctionElement[float]):
    """Seconds since 1970."""

    type = Double()
    inherit_cache = True


@compiles(Now)
def _now_in_sql(_: Now, compiler: Any, **__: Any) -> str:
    if compiler.dialect.name == "sqlite":
        return "((julianday('now') - julianday('1970-01-01')) * 86400)"
    return "date_part('epoch', clock_timestamp())"
