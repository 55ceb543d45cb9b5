"""Recognises what servers send with "200 OK" in place of a page: error notices and walls.

Such pages all read alike, so they would make a topic. An article about errors or bots must still
be read, so the longer a page is, the more has to speak against it.
"""

import re
from dataclasses import replace
from functools import cache

from resiliparse.parse.html import DocumentNode, ElementNode

from webcluster_worker.extract.notices import is_consent_wall
from webcluster_worker.extract.phrases import pattern, words
from webcluster_worker.extract.tidying import one_line
from webcluster_worker.fetch.outcomes import Unread, WebPage

_MAX_NOTICE_LENGTH = 2_000
_MAX_BARE_LENGTH = 500
_MAX_PLEA_LENGTH = 300
_MAX_FORM_LENGTH = 100
_TITLE_PARTS = re.compile(r"\s[-–—·•»:]+\s|[|｜]")
_HOST_NAME = re.compile(r"(?:[a-z0-9-]+\.)+[a-z]{2,}")

_REASONS = {
    "bot_wall": "The site answered with a check for bots instead of the page.",
    "error_page": "The site answered with an error notice instead of the page.",
    "login_wall": "The site asks for a login or for consent before it shows the page.",
}
# What makes a page with a doubtful title a wall, in any language.
_CONTROLS = {
    "bot_wall": ".g-recaptcha, .h-captcha, .cf-turnstile",
    "login_wall": 'input[type="password" i]',
}
_CHALLENGES = (
    "#challenge-form, #challenge-error-text, #challenge-running, #px-captcha, #anubis_challenge,"
    ' script[src*="captcha-delivery.com"], iframe[src*="_Incapsula_Resource"]'
)
_NO_TEXT = Unread("no_text", "The page has no text.")
_NEEDS_SCRIPTS = Unread("no_text", "The page shows its text only by running scripts.")


def vetted(
    page: WebPage, heading: ElementNode | None = None, document: DocumentNode | None = None
) -> WebPage | Unread:
    """The page, unless it is empty or only stands in for one."""
    if len(page.text) > _MAX_NOTICE_LENGTH:
        return page
    if document and heading and is_consent_wall(document, heading):
        return Unread("login_wall", _REASONS["login_wall"])
    if kind := _kind_of_notice(page, one_line(heading.text or "") if heading else "", document):
        return Unread(kind, _REASONS[kind])
    if len(page.text) <= _MAX_PLEA_LENGTH and pattern("needs_scripts").search(words(page.text)):
        return replace(page, text="") if page.description else _NEEDS_SCRIPTS
    return page if page.text or page.description else _NO_TEXT


def _kind_of_notice(page: WebPage, headline: str, document: DocumentNode | None) -> str | None:
    def has(selectors: str | None) -> bool:
        return bool(document and selectors and document.query_selector(selectors) is not None)

    titles = [page.title, *_TITLE_PARTS.split(page.title)]
    is_bare = len(page.text) <= _MAX_BARE_LENGTH
    if is_bare:
        # Cloudflare's check has this shape in every language: "Please wait…" above the site's host name.
        if has(_CHALLENGES) or (page.title.endswith(("…", "...")) and _HOST_NAME.fullmatch(headline)):
            return "bot_wall"
        # The first heading of a longer page is often that of a login box or a widget.
        titles += [headline, page.text]
    titles = [words(title) for title in titles]
    for kind in _REASONS:
        if any(map(_whole_title(f"{kind}_titles").fullmatch, titles)):
            return kind
        is_named = any(map(_whole_title(f"{kind}_subjects").fullmatch, titles))
        if is_named and (is_bare or has(_CONTROLS.get(kind))):
            return kind
        if (is_named or is_bare) and pattern(f"{kind}_wording").search(words(page.text)):
            return kind
    # A form and next to nothing else. One with room for a message is a contact page.
    if len(page.text) <= _MAX_FORM_LENGTH and not page.description and not has("textarea"):
        return next((kind for kind, control in _CONTROLS.items() if has(control)), None)
    return None


@cache
def _whole_title(key: str) -> re.Pattern[str]:
    """Allows for "Oops! Error 404:" and the like on either side."""
    filler = rf"(?:{pattern('error_words').pattern}|[45]\d\d)"
    return re.compile(rf"(?:{filler} ){{0,4}}(?:{pattern(key).pattern})(?: {filler}){{0,4}}")
