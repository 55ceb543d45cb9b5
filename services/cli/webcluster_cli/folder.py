"""Reads a folder of HTML, PDF and text files here, so that no server ever opens a path for a request."""

import html
import mimetypes
import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from webcluster.limits import MAX_DOCUMENTS
from webcluster.sandbox import Sandbox, SandboxError
from webcluster_cli.failures import Exit, Failure
from webcluster_cli.progress import progress_bar
from webcluster_worker.fetch.outcomes import MAX_BODY_BYTES, TOO_LARGE

_SUFFIXES = (".html", ".htm", ".xhtml", ".pdf", ".txt", ".md", ".rst")
_PARSER = "webcluster_worker.extract:extract_page"
_SECONDS_A_FILE = 30
_PARSER_MEMORY = 2**30


def read_folder(folder: Path) -> tuple[list[dict[str, str]], list[str]]:
    """A document for each file, with its path in the folder as its id; and the files that gave none."""
    documents: list[dict[str, str]] = []
    unread: list[str] = []
    files = list(_files(folder, unread))
    if not 0 < len(files) <= MAX_DOCUMENTS:
        wanted = f"give 1 to {MAX_DOCUMENTS:,} that end in {', '.join(_SUFFIXES)}"
        raise Failure(Exit.BAD_INPUT, f"{folder} has {len(files):,} files to read; {wanted}")
    parser = Sandbox(_PARSER, seconds=_SECONDS_A_FILE, memory=_PARSER_MEMORY)
    with closing(parser), progress_bar() as show:
        for done, path in enumerate(files):
            show("reading", done, len(files))
            name, page = path.relative_to(folder).as_posix(), _read(path, parser)
            if "reason" in page:
                unread.append(f"{page['reason']} ({name})")
            else:
                text = _kept_whole(page["text"])
                documents.append(
                    {"id": name, "title": page["title"], "snippet": page["description"], "text": text}
                )
    if not documents:
        raise Failure(Exit.BAD_INPUT, f"No file in {folder} could be read. The first: {unread[0]}")
    return documents, unread


def _kept_whole(text: str) -> str:
    """Supplied text is cleaned of markup, but what is left in this text is its subject, as in a tutorial."""
    return f"<pre>{html.escape(text, quote=False)}</pre>" if "<" in text else text


def _files(folder: Path, unread: list[str]) -> Iterator[Path]:
    """In a fixed order, without hidden files and folders."""
    for parent, folders, names in os.walk(
        folder, onerror=lambda e: unread.append(f"{e.strerror} ({e.filename})")
    ):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in _SUFFIXES and path.is_file():
                yield path


def _read(path: Path, parser: Sandbox) -> dict[str, str]:
    """The fields of a WebPage, or a `reason`."""
    try:
        if path.stat().st_size > MAX_BODY_BYTES:
            return {"reason": TOO_LARGE.reason}
        return dict(parser.call(path.read_bytes(), mimetypes.guess_type(path)[0]))
    except (OSError, SandboxError) as error:
        return {"reason": f"The file could not be read: {getattr(error, 'strerror', None) or error}."}
