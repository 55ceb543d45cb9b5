"""How soon one owner may ask a site again, learnt from its refusals."""

# A site that wants a longer rest is left for the user to retry.
MAX_WAIT_SECONDS = 120.0
FIRST_PAUSE_SECONDS = 0.25
_MAX_OBEYED_SECONDS = 3600.0
_PAUSES_ALWAYS_TRIED = 2
_LEAST_PATIENCE_SECONDS = 5.0
# A site that doesn't say how long to wait may count its requests by the minute.
_PATIENCE_WHEN_UNTOLD_SECONDS = 60.0
_PATIENCE_WHEN_TOLD_SECONDS = 10.0

# A pause that helps doubles the gap between requests, and some 140 answers halve it again.
_FIRST_GAP_SECONDS = 0.002
_MAX_GAP_SECONDS = 0.1
_GAP_DECAY = 0.995
_MEMORY_SECONDS = 300.0


class Pace:
    """Times are those of time.monotonic()."""

    def __init__(self) -> None:
        self.next_start = 0.0
        self.crawl_delay = 0.0  # from robots.txt
        self.paused_at = -float("inf")
        self.asked_until = 0.0  # by Retry-After, of which at most an hour is obeyed
        self._gap = 0.0
        self._has_answered = self._slowed_since_pause = False
        # The pauses since the last answer, and the longest run of them that did end in one.
        self._pauses = 0
        self._waited = 0.0
        self._longest_cure = 0.0
        self._worth_waiting = True

    def note_start(self, now: float) -> None:
        self.next_start = now + max(self._gap, self.crawl_delay)

    def note_answer(self, *, was_refused: bool) -> None:
        # Only now is it clear that the refusal was about our pace, and not about the page.
        if was_refused and not self._slowed_since_pause:
            self._slowed_since_pause = True
            self._gap = min(max(2 * self._gap, _FIRST_GAP_SECONDS), _MAX_GAP_SECONDS)
        self._has_answered = True
        self._gap *= _GAP_DECAY
        if self._worth_waiting:
            self._longest_cure = max(self._longest_cure, self._waited)
        self._renew_patience()

    def note_unused(self) -> None:
        """A site that was given up gets a new chance. Otherwise the count goes on when its URLs come back."""
        if not self._worth_waiting:
            self._renew_patience()

    def _renew_patience(self) -> None:
        self._pauses, self._waited, self._worth_waiting = 0, 0.0, True

    def note_refusal(self, now: float, started: float, retry_after: float | None, at_stake: int) -> bool:
        """Pauses the site; says whether the `at_stake` URLs that wait for it should sit the pause out."""
        asked = min(retry_after or 0.0, _MAX_OBEYED_SECONDS)
        self.next_start = max(self.next_start, now + asked)
        self.asked_until = max(self.asked_until, now + (retry_after or 0.0))
        # Requests that were under way together are refused together, and count as one refusal.
        if started > self.paused_at:
            self.paused_at = now
            self._pause(now, asked, self._patience(retry_after, at_stake) - self._waited)
        return self._worth_waiting and not self.is_shut(now)

    def is_shut(self, now: float) -> bool:
        return self.next_start - now > MAX_WAIT_SECONDS

    def is_worth_remembering(self, now: float) -> bool:
        return now < max(self.next_start, self.paused_at + _MEMORY_SECONDS)

    def _pause(self, now: float, asked: float, patience_left: float) -> None:
        pause = max(asked, FIRST_PAUSE_SECONDS, min(FIRST_PAUSE_SECONDS * 2**self._pauses, patience_left))
        self._worth_waiting = self._pauses < _PAUSES_ALWAYS_TRIED or pause <= patience_left
        if not self._worth_waiting:
            self._gap = 0.0
            return
        self._slowed_since_pause = False
        self._pauses += 1
        self._waited += pause
        self.next_start = max(self.next_start, now + pause)

    def _patience(self, retry_after: float | None, at_stake: int) -> float:
        """Many URLs on a site that has served some are worth a minute; a lone URL is not."""
        most = _PATIENCE_WHEN_UNTOLD_SECONDS if retry_after is None else _PATIENCE_WHEN_TOLD_SECONDS
        earned = min(2.0 * at_stake, most) if self._has_answered else 0.0
        return min(_LEAST_PATIENCE_SECONDS + max(earned, self._longest_cure), MAX_WAIT_SECONDS)
