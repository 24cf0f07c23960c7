"""Which badge-labelled walks a unit keeps for the next training."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from gaitway.field import records
from gaitway.field.names import enrolled, folder_of
from gaitway.field.settings import FieldSettings
from gaitway.field.walks import WalkStore, recorded_at
from gaitway.methods.base import Match
from gaitway.model import Model
from gaitway.pipeline.decision import get_top_candidate
from gaitway.site import subfolders
from gaitway.site.calibration import write_rig
from gaitway.vision.body import Sighting

FOLDER = "kept"
LEARN, CHECK = "badge", "check"  # labels: training leaves the second alone, so that `push` has unseen walks
EACH_DAY = (LEARN, CHECK, LEARN)  # a day is an outfit, and more walks in it teach little
MOST_CHECKS = 3
BORROWERS_KEPT = 0.01  # the share of a stranger's walks on a lent badge that may pass for the owner's


def fits(model: Model, match: Match, person: str) -> bool:
    """Whether a walk could well be this person's. It need not be good enough for a name: those teach least.

    A borrower's best match is the owner once in as many times as there are people. Where that alone lets too many
    through, the evidence must also beat enough of the strangers that training tried.
    """
    if get_top_candidate(match, model.people).person != person:
        return False
    percentiles = model.manifest.measured.get("stranger_evidence")
    least = percentiles[round(100 * max(1 - BORROWERS_KEPT * len(model.people), 0))] if percentiles else None
    return match.evidence >= min(model.manifest.threshold, model.manifest.threshold if least is None else least)


def label_for(kept: Sequence[tuple[datetime, str]], now: datetime) -> str | None:
    """None once today has enough."""
    today = sum(when.astimezone().date() == now.astimezone().date() for when, _ in kept)
    return EACH_DAY[today] if today < len(EACH_DAY) else None


def surplus(kept: Sequence[tuple[datetime, str]], most: int) -> list[tuple[datetime, str]]:
    """What to drop: second walks of a day first, and then those nearest in time to others, so that seasons remain."""
    checks = sorted(walk for walk in kept if walk[1] == CHECK)
    room = min(MOST_CHECKS, most // 4)
    dropped, checks = checks[: max(len(checks) - room, 0)], checks[max(len(checks) - room, 0) :]
    rest = sorted(walk for walk in kept if walk[1] != CHECK)
    while len(rest) + len(checks) > most:
        days = Counter(when.astimezone().date() for when, _ in rest)
        doubles = [n for n, (when, _) in enumerate(rest) if days[when.astimezone().date()] > 1]
        crowded = min(range(1, len(rest) - 1), key=lambda n: rest[n + 1][0] - rest[n - 1][0], default=0)
        dropped.append(rest.pop(doubles[0] if doubles else crowded))
    return dropped


class Keeper:
    def __init__(self, store: WalkStore, settings: FieldSettings) -> None:
        self.store, self.settings = store, settings

    def keep(self, person: str, sightings: Sequence[Sighting], now: datetime) -> bool:
        home = folder_of(self.store.folder, person)
        label = label_for(list(kept_in(home)), now)
        if label is None or not self.settings.keep_walks:
            return False
        self.store.add(person, label, sightings, now)
        self._thin(home, now)
        return True

    def tidy(self, agrees: Callable[[str], bool | None], now: datetime) -> None:
        """Drop what is too old, and all that was kept of anyone who has changed their mind."""
        if not (calibration := self.store.folder / "calibration").exists():  # so that the trainer takes it for a site
            records.make_private(calibration)
            write_rig(calibration, self.store.site.rig)
        for person, home in enrolled(self.store.folder):
            self._thin(home, now)
            if agrees(person) is False or not subfolders(home):
                records.remove(home)

    def _thin(self, home: Path, now: datetime) -> None:
        kept = kept_in(home)
        old = [walk for walk in kept if now - walk[0] > timedelta(days=self.settings.keep_days)]
        for walk in old + surplus([walk for walk in kept if walk not in old], self.settings.keep_walks):
            records.remove(kept[walk])


def kept_in(home: Path) -> dict[tuple[datetime, str], Path]:
    return {(when, walk.name.partition("-")[2]): walk for walk in subfolders(home) if (when := recorded_at(walk))}
