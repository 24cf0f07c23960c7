"""Which visit a badge belongs to. When in doubt, none."""

from dataclasses import dataclass, field

from gaitway.pipeline.visit import Visit

AFTER_S = 5.0  # from leaving the view to reaching the reader
STALE_S = 5.0
AHEAD_S = 2.0  # how far the reader's clock may run ahead of the unit's
LONGEST_VISIT_S = 60.0
MOST_WAITING = 64


@dataclass(eq=False)
class Passage:
    visit: Visit
    began: float  # POSIX times
    ended: float
    badges: list[str | None] = field(default_factory=list)  # None for one that could also be someone else's

    def covers(self, time: float) -> bool:
        return self.began <= time <= self.ended + AFTER_S


class Pairing:
    """Holds each visit in memory until no fresh badge could still be its own. It reads no clock."""

    def __init__(self) -> None:
        self.unpaired = 0
        self._passages: list[Passage] = []
        self._badges: list[tuple[str, float]] = []

    def passed(self, passage: Passage) -> None:
        self._passages = [*self._passages[1 - MOST_WAITING :], passage]

    def badge(self, holder: str, time: float, now: float) -> None:
        if not is_fresh(time, now) or (holder, time) in self._badges:
            return
        if len(self._badges) < MOST_WAITING:
            self._badges.append((holder, time))
        else:
            self.unpaired += 1

    def settle(self, now: float, watching_since: float | None) -> list[tuple[Visit, str]]:
        """The visits that are now labelled. `watching_since` is when the oldest visit that is still open began."""
        waiting = []
        for holder, time in self._badges:
            in_view = watching_since is not None and watching_since <= time
            if abs(now - time) < (LONGEST_VISIT_S if in_view else AHEAD_S):
                waiting.append((holder, time))
                continue
            owners = [passage for passage in self._passages if passage.covers(time)]
            for passage in owners:
                passage.badges.append(holder if len(owners) == 1 and not in_view else None)
            self.unpaired += not owners
        self._badges = waiting
        done = [
            passage
            for passage in self._passages
            if abs(now - passage.ended) > AFTER_S + STALE_S and not any(passage.covers(time) for _, time in waiting)
        ]
        self._passages = [passage for passage in self._passages if passage not in done]
        labelled = [(passage.visit, sole) for passage in done if (sole := sole_holder(passage))]
        self.unpaired += sum(bool(passage.badges) for passage in done) - len(labelled)
        return labelled


def is_fresh(badge_time: float, now: float) -> bool:
    return -AHEAD_S <= now - badge_time <= STALE_S


def sole_holder(passage: Passage) -> str | None:
    alone = passage.visit.others == 0 and passage.visit.direction != "away"
    return passage.badges[0] if alone and len(set(passage.badges)) == 1 else None
