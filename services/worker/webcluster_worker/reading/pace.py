"""How soon a site may be asked again, learnt from its refusals."""

# A site that wants a longer rest is left for the user to retry.
MAX_WAIT_SECONDS = 120.0
_MAX_REMEMBERED_SECONDS = 3600.0
FIRST_PAUSE_SECONDS = 0.25
_FIRST_GAP_SECONDS = 0.002
# A refusal doubles the gap between requests, and some 140 answers halve it again.
_GAP_DECAY = 0.995
_PAUSES_ALWAYS_TRIED = 2
_LEAST_PATIENCE_SECONDS = 5.0


class Pace:
    """Times are those of time.monotonic()."""

    def __init__(self) -> None:
        self.next_start = 0.0
        self.crawl_delay = 0.0  # from robots.txt
        self._gap = 0.0
        self._paused_at = -1.0
        self._answers = 0
        # The pauses since the last answer, and the longest run of them that did end in one.
        self._pauses = 0
        self._waited = 0.0
        self._longest_cure = 0.0
        self._worth_waiting = True

    def note_start(self, now: float) -> None:
        self.next_start = now + max(self._gap, self.crawl_delay)

    def note_answer(self) -> None:
        self._answers += 1
        self._gap *= _GAP_DECAY
        if self._worth_waiting:
            self._longest_cure = max(self._longest_cure, self._waited)
        self._pauses, self._waited, self._worth_waiting = 0, 0.0, True

    def note_refusal(self, now: float, started: float, retry_after: float | None, waiting: int) -> bool:
        """Pauses the site; says whether its `waiting` URLs should sit the pause out."""
        asked = min(retry_after or 0.0, _MAX_REMEMBERED_SECONDS)
        self.next_start = max(self.next_start, now + asked)
        # Requests that were under way together are refused together, and count as one refusal.
        if started > self._paused_at:
            pause = max(asked, FIRST_PAUSE_SECONDS * 2**self._pauses)
            self._worth_waiting = (
                self._pauses < _PAUSES_ALWAYS_TRIED or self._waited + pause <= self._patience(waiting)
            )
            self._paused_at = now
            if self._worth_waiting:
                self._pauses += 1
                self._waited += pause
                self._gap = min(max(2 * self._gap, _FIRST_GAP_SECONDS), pause)
                self.next_start = max(self.next_start, now + pause)
            else:
                self._gap = 0.0
        return self._worth_waiting and not self.is_shut(now)

    def is_shut(self, now: float) -> bool:
        return self.next_start - now > MAX_WAIT_SECONDS

    def _patience(self, waiting: int) -> float:
        """A site that has served many pages and holds many more is worth minutes; a lone URL is not."""
        at_stake = min(self._answers, waiting)
        return min(_LEAST_PATIENCE_SECONDS + 2 * max(at_stake, self._longest_cure), MAX_WAIT_SECONDS)
