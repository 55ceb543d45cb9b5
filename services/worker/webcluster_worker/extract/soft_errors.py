"""Recognises what servers send with "200 OK" in place of a page: error notices and walls.

Such pages all read alike, so they would make a topic. An article about errors or bots must still
be read, so a title has to be the notice itself, and wording counts only on a nearly empty page.
"""

import re
from dataclasses import dataclass, replace

from webcluster_worker.fetch.outcomes import Outcome, Page, Unread

_MAX_LENGTH_BY_TITLE = 2_000
_MAX_LENGTH_BY_WORDING = 500
_MAX_PLEA_LENGTH = 300
_TITLE_PARTS = re.compile(r"\s[-–—·•»:]+\s|\|")
_PUNCTUATION = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class _StandIn:
    outcome: Unread
    titles: re.Pattern[str]
    wording: re.Pattern[str]


def _any_of(*patterns: str) -> re.Pattern[str]:
    """The patterns meet text in lower case, with one space for each run of punctuation."""
    return re.compile("|".join(patterns))


_ERROR_NAMES = "|".join(
    [
        r"(?:the |this )?(?:page|file|article|content|document|resource|product) (?:was |is )?"
        r"(?:not found|not available|unavailable|no longer available|does(?: not|n t) exist"
        r"|(?:cannot|can t|could not|couldn t) be found)",
        r"we (?:can t|cannot|couldn t|could not) find (?:that|this|the) page(?: you \w+ looking for)?",
        r"not found|nothing found|bad gateway|bad request|gateway time ?out|(?:internal )?server error",
        r"(?:service|site) (?:temporarily )?unavailable|something went wrong|an error (?:has )?occurred",
        r"(?:site |website )?(?:is )?(?:under|down for) maintenance|account (?:has been )?suspended",
        r"database error|error establishing a database connection|runtime error",
        r"seite (?:wurde )?nicht gefunden|page (?:non trouvée|introuvable)",
        r"pagina (?:non trovata|niet gevonden)",
        r"página (?:no|não) encontrada|страница не найдена|sayfa bulunamadı",
        r"ページが見つかりません\w*|页面不存在|页面未找到|找不到(?:网页|页面|網頁)|페이지를 찾을 수 없습니다",
    ]
)
_ERROR = r"(?:(?:http )?error|erreur|fehler|ошибка)"
_STATUS = r"(?:40[0134]|410|429|50[0234])"
_PREFIX = rf"(?:(?:oops|whoops|sorry|{_ERROR}|{_STATUS}) )*"

_STAND_INS = [
    _StandIn(
        Unread("bot_wall", "The site answered with a check for bots instead of the page."),
        titles=_any_of(
            rf"{_PREFIX}(?:access (?:to this page has been )?denied|too many requests)|403 forbidden",
            r"just a moment|one moment please|attention required|pardon our interruption|ddos guard",
            r"(?:robot|bot|security|browser) (?:check|checkpoint|verification)|verification required",
            r"human verification|are you (?:a )?(?:robot|human)|checking your browser.*",
            r"(?:please )?verify (?:that )?you are (?:a )?human|making sure you re not a bot",
            r"request (?:rejected|blocked)|(?:sorry )?you have been blocked|client challenge",
        ),
        wording=_any_of(
            r"(?:verify|verifying|confirm|prove|sure) (?:that )?you a?re (?:(?:a )?human|not a (?:ro)?bot)",
            r"checking (?:your browser|if the site connection is secure)|unusual traffic from your",
            r"enable javascript and cookies to continue|enable js and disable any ad blocker",
            r"complete the (?:security check|captcha)|incapsula incident id|cloudflare ray id",
            r"the requested url was rejected|you don t have permission to access",
        ),
    ),
    _StandIn(
        Unread("error_page", "The site answered with an error notice instead of the page."),
        titles=_any_of(
            rf"{_PREFIX}(?:{_ERROR_NAMES})(?: {_ERROR}| {_STATUS})*",
            rf"{_ERROR} {_STATUS}|{_STATUS} {_ERROR}|404",
            r"welcome to nginx|apache2 \w+ default page.*",
            r"(?:this )?domain (?:name )?(?:is )?(?:for sale|parked)",
        ),
        wording=_any_of(
            r"(?:page|url) (?:that )?you (?:requested|(?:are|were|re) looking for) "
            r"(?:(?:could|can|does|was|is)(?: ?not|n? t)|no longer|(?:may|might) have)",
            r"the requested (?:url|page) .{0,100}(?:was not|could not be) found",
            r"this domain (?:name )?(?:is|may be) for sale|buy this domain",
        ),
    ),
    _StandIn(
        Unread("login_wall", "The site asks for a login or for consent before it shows the page."),
        titles=_any_of(
            r"(?:please )?(?:log|sign) ?in(?: required| to continue)?|before you continue(?: to \w+)?"
        ),
        wording=_any_of(
            r"^.{0,100}(?:log|sign) ?in to (?:continue|view this)",
            r"you must be (?:logged|signed) in to view",
        ),
    ),
]
_NO_TEXT = Unread("no_text", "The page has no text.")
_NEEDS_SCRIPTS = Unread("no_text", "The page shows its text only by running scripts.")
_ASKS_FOR_SCRIPTS = _any_of(
    r"(?:enable|turn on|requires?) javascript|javascript (?:is (?:required|disabled|not available)|enabled)",
    r"^(?:loading|redirecting)(?: please wait)?$|if you (?:are|re) not (?:automatically )?redirected",
)


def vetted(page: Page, headline: str = "") -> Outcome:
    """The page, unless it is empty or only stands in for one."""
    if len(page.text) > _MAX_LENGTH_BY_TITLE:
        return page
    titles = [_words(part) for part in (page.title, *_TITLE_PARTS.split(page.title))]
    # The first heading of a longer page is often that of a login box or a widget.
    is_bare = len(page.text) <= _MAX_LENGTH_BY_WORDING
    if is_bare:
        titles += [_words(headline), _words(page.text)]
    wording = _words(page.text) if is_bare else ""
    for stand_in in _STAND_INS:
        if any(map(stand_in.titles.fullmatch, titles)) or stand_in.wording.search(wording):
            return stand_in.outcome
    if len(wording) <= _MAX_PLEA_LENGTH and _ASKS_FOR_SCRIPTS.search(wording):
        return replace(page, text="") if page.description else _NEEDS_SCRIPTS
    return page if page.text or page.description else _NO_TEXT


def _words(text: str) -> str:
    return _PUNCTUATION.sub(" ", text.lower()).strip()
