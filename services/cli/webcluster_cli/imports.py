"""Loads heavy modules quickly, since that is most of a short command's time."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_imports() -> Iterator[None]:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the engine uses one, and idle ones spin
    gc.disable()  # modules make many objects and no garbage
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
