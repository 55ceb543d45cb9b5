"""Writes Excel 97 files, as [MS-XLS] and [MS-CFB] define them. No library that we install does."""

import struct

_SECTOR = 512
_STREAM_SECTORS = 8  # a shorter stream would belong in the container's mini stream
_FREE, _END_OF_CHAIN, _TABLE_SECTOR = -1, -2, -3


def xls(hidden=(), **sheets):
    """Each sheet is a list of rows of texts and numbers."""
    bodies = [_substream(0x10, _cells(rows)) for rows in sheets.values()]

    def directory(start):
        entries = b""
        for name, body in zip(sheets, bodies, strict=True):
            head = struct.pack("<IBBBB", start, name in hidden, 0, len(name), 1)
            entries += _record(0x85, head + name.encode("utf-16-le"))
            start += len(body)
        return _substream(0x05, _record(0x42, struct.pack("<H", 1200)) + entries)

    return _container(directory(len(directory(0))) + b"".join(bodies))


def _record(kind, data):
    return struct.pack("<HH", kind, len(data)) + data


def _substream(kind, records):
    return _record(0x809, struct.pack("<HH12x", 0x600, kind)) + records + _record(0x0A, b"")


def _cells(rows):
    return b"".join(
        _record(0x204, struct.pack("<4HB", row, column, 0, len(value), 1) + value.encode("utf-16-le"))
        if isinstance(value, str)
        else _record(0x203, struct.pack("<3Hd", row, column, 0, value))
        for row, values in enumerate(rows)
        for column, value in enumerate(values)
    )


def _container(stream):
    """A header, then the sectors: their allocation table, the directory and the stream."""
    size = _SECTOR * _STREAM_SECTORS
    assert len(stream) <= size
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9i", 1, 1, 0, size, _END_OF_CHAIN, 0, _END_OF_CHAIN, 0, 0)
    chains = [_TABLE_SECTOR, _END_OF_CHAIN, *range(3, 2 + _STREAM_SECTORS), _END_OF_CHAIN]
    table = struct.pack(f"<{len(chains)}i", *chains)
    directory = _entry("Root Entry", 5, 1, _END_OF_CHAIN, 0) + _entry("Workbook", 2, _FREE, 2, size)
    return (
        header.ljust(_SECTOR, b"\xff")
        + table.ljust(_SECTOR, b"\xff")
        + directory.ljust(_SECTOR, b"\0")
        + stream.ljust(size, b"\0")
    )


def _entry(name, kind, child, start, size):
    written = f"{name}\0".encode("utf-16-le")
    return struct.pack("<64sHBB3i36xiQ", written, len(written), kind, 1, _FREE, _FREE, child, start, size)
