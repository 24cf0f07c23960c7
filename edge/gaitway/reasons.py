"""What each `reason` means and what to do about it, for the reference, the live page, enrolment and training."""

from typing import NamedTuple

from gaitway.events import Outcome, Reason


class Explanation(NamedTuple):
    outcome: Outcome
    meaning: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.meaning}; {self.remedy}" if self.remedy else self.meaning


REASONS: dict[Reason, Explanation] = {
    "matched": Explanation("identified", "the walk was seen well, and matches an enrolled person"),
    "no_match": Explanation(
        "unknown",
        "the walk was seen well, and matches nobody enrolled",
        "if they are enrolled, add walks in today's clothes and shoes",
    ),
    "blocked": Explanation(
        "unknown",
        "the walk matches someone who is blocked, erased or expired",
        "if that is a mistake, lift the block or correct the roster",
    ),
    "no_model": Explanation("unsure", "there is no model", "train one, and install or push it"),
    "too_short": Explanation(
        "unsure",
        "too little of the walk was in view",
        "start farther away and walk right through, or give the cameras a longer view",
    ),
    "not_walking": Explanation(
        "unsure", "the person is not walking: they stood still, sat or stopped", "walk through without stopping"
    ),
    "occluded": Explanation(
        "unsure",
        "something hid the person, or they were too close to someone else to tell apart",
        "clear the way, and walk at least 2 m behind others",
    ),
    "no_depth": Explanation(
        "unsure",
        "much of the body gave no depth readings, as black cloth can",
        "take off the dark garment, or choose a depth mode with a longer range",
    ),
    "odd_shape": Explanation(
        "unsure",
        "the shape was not that of one walker, as with a trolley or a large load",
        "leave those behind, or use a badge",
    ),
    "walking_away": Explanation(
        "unsure", "the person walks away from the door, or turned back before it", "walk all the way to the door"
    ),
    "behind_unnamed": Explanation(
        "unsure",
        "someone unnamed was ahead, for whom the name would have opened the door",
        "let them pass or leave, and approach again",
    ),
    "not_nearest": Explanation(
        "unsure", "someone named was nearer the door, and had not reached it", "let them pass, and approach again"
    ),
    "ambiguous": Explanation(
        "unsure",
        "someone else in view already had the name",
        "approach again alone; if it recurs, look for a look-alike in the trainer's report",
    ),
    "bad_view": Explanation(
        "unsure", "a camera was covered, moved, frozen or out of step", "read `health`, or run `gaitway check`"
    ),
}


def format_sentence(clause: str) -> str:
    return clause and f"{clause[0].upper()}{clause[1:]}."
