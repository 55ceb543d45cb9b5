"""The sentence encoder, asked only for passages that none of the owner's jobs has had encoded."""

import threading
from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial

import numpy as np
from sqlalchemy import Connection

from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.types import Floats
from webcluster.store import reuse
from webcluster.store.database import batches, digest
from webcluster_worker.lease import Lease

_STORED_AS = np.dtype("<f4")
_PASSAGES_A_STEP = 500


class CachingEncoder:
    """Serves one task. New vectors reach SQL with the task's next write, through `save`."""

    def __init__(self, encoder: Encoder, lease: Lease, owner: str) -> None:
        self._encoder = encoder
        self._lease = lease
        self._owner = owner
        self._computed: dict[bytes, bytes] = {}
        self._unsaved: dict[bytes, bytes] = {}
        self._encoding = threading.Lock()  # so that a task's two threads never encode the same passage

    @property
    def name(self) -> str:
        return self._encoder.name

    @property
    def identity(self) -> str:
        return self._encoder.identity

    def knows(self, language: str) -> bool:
        return self._encoder.knows(language)

    def for_languages(self, counts: Mapping[str, int]) -> "CachingEncoder":
        return self._around(self._encoder.for_languages(counts))

    def for_model(self, name: str | None) -> "CachingEncoder":
        return self._around(self._encoder.for_model(name))

    def _around(self, encoder: Encoder) -> "CachingEncoder":
        other = copy(self)  # shares the vectors, so that `save` on this one stores the other's too
        other._encoder = encoder
        return other

    def encode(self, passages: Sequence[str]) -> Floats:
        if not passages:
            return self._encoder.encode(passages)
        packed = bytearray()
        for batch in batches(passages, _PASSAGES_A_STEP):
            self._lease.progress()
            with self._encoding:
                packed += b"".join(self._vectors(batch))
        return np.frombuffer(packed, _STORED_AS).reshape(len(passages), -1)

    def _vectors(self, passages: Sequence[str]) -> list[bytes]:
        identity = self.identity
        keys = [digest(self._owner, identity, passage) for passage in passages]
        known = {key: self._computed[key] for key in keys if key in self._computed}
        if wanted := [key for key in keys if key not in known]:
            known |= self._lease.read(partial(reuse.find_vectors, keys=wanted))
        if missing := {key: passage for key, passage in zip(keys, passages, strict=True) if key not in known}:
            encoded = self._encoder.encode(list(missing.values())).astype(_STORED_AS, copy=False)
            new = {key: vector.tobytes() for key, vector in zip(missing, encoded, strict=True)}
            for holder in (known, self._computed, self._unsaved):
                holder.update(new)
        return [known[key] for key in keys]

    def save(self, connection: Connection) -> None:
        # Should the transaction fail, they are only encoded again.
        unsaved = {key: self._unsaved.pop(key) for key in list(self._unsaved)}
        if self._lease.task.piece is not None:
            self._computed.clear()  # another task will cluster them
        reuse.save_vectors(connection, self._lease.task.job_id, unsaved)
