"""The rule that turns a walk's attempts into a name. Units, training and model comparison all apply it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gaitway.methods.base import Match
from gaitway.model import Manifest

RETRY_ODDS_FACTOR = 16.0


class TopCandidate(NamedTuple):
    """The best-scoring person at one attempt."""

    person: str
    evidence: float


def get_top_candidate(match: Match, people: Sequence[str]) -> TopCandidate:
    return TopCandidate(people[int(match.scores.argmax())], float(match.evidence))


def select_candidate(candidates: Iterable[TopCandidate], threshold: float) -> TopCandidate | None:
    """The first of `candidates` to reach `threshold`: a unit cannot wait for a better one."""
    return next((candidate for candidate in candidates if candidate.evidence >= threshold), None)


def compute_retry_threshold(manifest: Manifest, failed_approach_count: int) -> float:
    """The threshold after `failed_approach_count` approaches that were scored and gave no name.

    Each approach is another chance for a stranger. The odds that a name is right must be 32 times as high at the
    second, and twice as high again at each further one, so that the sum over all retries stays small.
    """
    if not failed_approach_count:
        return manifest.threshold
    log_odds_slope = manifest.confidence[0]
    log_odds_margin = math.log(RETRY_ODDS_FACTOR) + failed_approach_count * math.log(2)
    return manifest.threshold + log_odds_margin / log_odds_slope if log_odds_slope > 0 else math.inf
