"""What a crawl's owner is told about how it ended."""

from webcluster_worker.crawl.frontier import Frontier, leaves_site

_TRAPS_NAMED = 3


def notes_on(frontier: Frontier, *, is_late: bool) -> list[str]:
    notes = []
    if is_late:
        notes.append("The crawl stopped at the job's deadline; the site has more pages.")
    elif frontier.is_cut_short and frontier.pages >= frontier.limit:
        notes.append(
            f"The crawl stopped at its limit of {_count(frontier.limit, 'page')}; the site has more."
        )
    elif frontier.is_cut_short:
        notes.append(
            "The crawl stopped early, because few of the site's links led to new pages. "
            "A higher limit lets it try more of them."
        )
    elif unlisted := list(frontier.unlisted.values()):
        notes.append(
            "The pages came from the site's sitemaps, which leave out "
            f"{_count(len(unlisted), 'linked page')}, such as {unlisted[0].url}."
        )
    if traps := frontier.traps:
        notes.append(
            f"Links like {' and '.join(traps[:_TRAPS_NAMED])} were not followed further, "
            "because their pages kept repeating each other."
        )
    if frontier.forbidden:
        notes.append(f"The site's robots.txt or noindex rules kept out {_count(frontier.forbidden, 'page')}.")
    elif scope := frontier.dead_end:
        notes.append(
            f"No link or sitemap leads to another page under {scope.site}{scope.folder}. A crawl stays in "
            "that folder and runs no scripts: start from a higher folder, or give a sitemap's address."
        )
    if lost := frontier.lost_sitemaps:
        reason = lost[0].problem or "It is a page, not a sitemap."
        notes.append(f"{_count(len(lost), 'sitemap')} could not be read, such as {lost[0].url}. {reason}")
    return notes


def failure_of(frontier: Frontier, *, is_late: bool) -> str:
    """Why it found no page."""
    start = frontier.start
    if is_late or not start:
        return "The job's deadline passed before any page of the site arrived."
    if leaves_site(start):
        return f"The address leads to another site, {start.page_url}. To read that one, give its address."
    if start.problem and not start.links.listing:
        return f"The site could not be read. {start.problem}"
    found = (
        "The sitemap or feed lists no page that could be read."
        if start.links.listing
        else "No page was found."
    )
    return " ".join([found, *notes_on(frontier, is_late=False)])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
