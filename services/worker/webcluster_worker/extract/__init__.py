"""Bytes in, text out. The worker runs this only in parser processes, where it may hang or crash."""

from w3lib.encoding import html_to_unicode

from webcluster_worker.extract.markup import read_html
from webcluster_worker.extract.soft_errors import vetted
from webcluster_worker.extract.tidying import page_of_text
from webcluster_worker.fetch.formats import NOT_A_PAGE, Format, sniff
from webcluster_worker.fetch.outcomes import Parsed


def extract_page(body: bytes, content_type: str | None) -> Parsed:
    """The title, description and main text of HTML, PDF or plain text, whatever it claims to be."""
    match sniff(body, content_type):
        case Format.HTML:
            return read_html(html_to_unicode(content_type, body)[1], is_xml="xml" in (content_type or ""))
        case Format.PDF:
            from webcluster_worker.extract.pdf import read_pdf  # slow to import, and seldom needed

            return read_pdf(body)
        case Format.TEXT:
            return vetted(page_of_text(html_to_unicode(content_type, body)[1]))
        case Format.OTHER:
            return NOT_A_PAGE
