"""A response's body as it came, still compressed."""

import mmap
from dataclasses import dataclass, field

SMALL_BYTES = 256 * 2**10  # nearly every page is smaller
_BLOCK_BYTES = 2**20


@dataclass
class Body:
    """What a large body has beyond `start` is mapped straight from the system, and so goes back to it.

    malloc would keep tens of megabytes for each thread that had once held one.
    """

    content_type: str | None
    content_encoding: str
    crawl: list[str] | None = None  # the fields of a CrawlContext, if its links are wanted
    size: int = 0
    start: bytearray = field(default_factory=bytearray)
    _blocks: list[mmap.mmap] = field(default_factory=list)

    def append(self, chunk: bytes) -> None:
        if self.size < SMALL_BYTES:
            self.start += chunk
        else:
            if not self._blocks or self._blocks[-1].tell() + len(chunk) > _BLOCK_BYTES:
                self._blocks.append(mmap.mmap(-1, max(_BLOCK_BYTES, len(chunk)), mmap.MAP_PRIVATE))
            self._blocks[-1].write(chunk)
        self.size += len(chunk)

    def chunks(self) -> list[bytearray | memoryview]:
        return [self.start, *(memoryview(block)[: block.tell()] for block in self._blocks)]

    def free(self) -> None:
        self.start.clear()
        self._blocks.clear()
