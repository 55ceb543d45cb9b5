"""Recognises notices about cookies, over a page or in its place."""

from resiliparse.parse.html import DocumentNode, ElementNode

from webcluster_worker.extract.blocks import ancestors, select, text_of
from webcluster_worker.extract.phrases import listed, words

MAX_NOTICE_LENGTH = 3_000
MAX_BUTTONS = 30  # that are looked at


def mentions_cookies(text: str) -> bool:
    text = text.lower()
    return any(word in text for word in listed("cookies"))


def is_consent_wall(document: DocumentNode, heading: ElementNode) -> bool:
    """Whether the headline itself belongs to a notice about cookies, with a button to accept them."""
    for control in select(document, "button")[:MAX_BUTTONS]:
        label = f"{words(text_of(control))} "
        if any(label.startswith(f"{accept} ") for accept in listed("accept") - {"ok"}):
            notice = next(filter(is_cookie_notice, ancestors(control)), None)
            if notice and notice.contains(heading):
                paragraphs = list(map(text_of, select(notice, "p")))
                return 2 * sum(map(len, filter(mentions_cookies, paragraphs))) > sum(map(len, paragraphs))
    return False


def is_notice(block: ElementNode) -> bool:
    """For a dialog or a block that is named like a notice. A manual's section on privacy has no button."""
    if block.query_selector("button"):
        return len(text_of(block)) <= MAX_NOTICE_LENGTH
    return is_cookie_notice(block) and not block.matches("section, .section")


def is_cookie_notice(block: ElementNode) -> bool:
    text = text_of(block)
    return len(text) <= MAX_NOTICE_LENGTH and mentions_cookies(text)
