"""The text of a PDF's first pages."""

import re
from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from webcluster.limits import MAX_TEXT_LENGTH
from webcluster_worker.extract.tidying import page_of_text
from webcluster_worker.fetch.outcomes import Unread, WebPage

MAX_PAGES = 30
# What the program that made the file put there, not its author.
_NOT_A_TITLE = re.compile(
    r"untitled.*|microsoft \w+ - .*|.*\.(?:docx?|pdf|dvi|tex|indd|pptx?)", re.IGNORECASE
)


def read_pdf(body: bytes) -> WebPage | Unread:
    try:
        with closing(pypdfium2.PdfDocument(body)) as document:
            title, subject = (document.get_metadata_value(key) for key in ("Title", "Subject"))
            text = _leading_text(document)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            return Unread("unsupported", "The PDF needs a password.")
        return Unread("unreadable", "The PDF is damaged.")
    page = page_of_text(text, "" if _NOT_A_TITLE.fullmatch(title.strip()) else title, subject)
    return page if page.text else Unread("no_text", "The PDF has no text; it may be a scan.")


def _leading_text(document: pypdfium2.PdfDocument) -> str:
    text = ""
    for number in range(min(len(document), MAX_PAGES)):
        with closing(document[number]) as page:
            # PDFium marks a word that was hyphenated across two lines with U+FFFE.
            text += page.get_textpage().get_text_range().replace("\ufffe", "") + "\n"
        if len(text) > MAX_TEXT_LENGTH:
            break
    return text
