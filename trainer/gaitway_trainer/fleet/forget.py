"""Erasing a person from the trainer's sites and from their model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gaitway.errors import BadInput
from gaitway.field import records
from gaitway.field.consent import consent_in
from gaitway.field.erasure import Erasure, erased_at, write_erasures
from gaitway.field.names import enrolled, folded, suggestion
from gaitway.field.purging import remove_half_written
from gaitway.field.register import erased_in, register_of
from gaitway.field.roster import read_roster, remove_rows
from gaitway.field.walks import recorded_at
from gaitway.files import write_atomically
from gaitway.model import Model
from gaitway.site import Site, subfolders
from gaitway_trainer.fleet.compare import listed
from gaitway_trainer.fleet.register import known_erasures, with_register
from gaitway_trainer.training import STRANGER_RATE, fit_model
from gaitway_trainer.training.cache import PREFIX
from gaitway_trainer.training.enrolment import read_enrolment
from gaitway_trainer.training.export import sole_writer


@dataclass(frozen=True)
class Forgotten:
    erasure: Erasure
    people: int  # left in the model
    elsewhere: list[Path]  # what links in the sites pointed at, and the model's other sites: these were left alone


def forget(
    sites: Sequence[Path], person: str, path: Path, masks: bool = False, agreed: Callable[[int], bool] = lambda _: True
) -> Forgotten | None:
    """None if it was not `agreed` to remove so many walks. If it is cut short, running it again finishes the job."""
    with sole_writer(path):
        old = Model.load(path, Site(sites[0]).rig.kind).manifest
        register, erasures = register_of(old), known_erasures(sites, path)
        everyone = [each for site in sites for each in enrolled(Site(site).folder)]
        folders = [folder for name, folder in everyone if name == person]
        known = {*old.people, *dict(everyone)}
        roster = read_roster(*sites)
        on_roster_alone = folded(person) in roster and folded(person) not in map(folded, known)
        if not (person in known or on_roster_alone or erased_at(erasures, person)):
            raise BadInput(person, f"nobody of this name is in the model or the sites{suggestion(person, known)}")
        missing = set(old.people) - set(dict(everyone)) - {person}
        if missing := {name for name in missing if not erased_at(erasures, name)}:
            advice = "name every site that it was trained on, or train it again first"
            raise BadInput(path, f"refitting would also lose {listed(sorted(missing))}; {advice}")
        walks = [walk for folder in folders for walk in subfolders(folder)]
        if not agreed(len(walks)):
            return None

        earlier = [] if folders else [each for each in erasures if each.is_of(person)]
        finishing = earlier and (person not in old.people or erased_in(old, earlier))
        erasure = earlier[-1] if finishing else Erasure.of(person, len(walks), after_all_of(folders, walks))
        for site in sites:  # first: from here on, no training uses them
            write_erasures(site, [*erasures, erasure])
        links = [each.resolve() for each in (*folders, *walks) if each.is_symlink()]
        for cached in (file for walk in walks for file in walk.glob(f"*{PREFIX}*")):
            cached.unlink()  # it may be beyond a link
        for folder in folders:
            records.remove(folder)
        namesakes = any(name != person and folded(name) == folded(person) for name in known)
        for site in sites:
            remove_rows(site, lambda name: name == person if namesakes else folded(name) == folded(person))

        masks = masks or register.masks
        enrolment = read_enrolment(sites, [old.method], masks)[old.method]
        allowed = old.measured.get("stranger_rate", STRANGER_RATE)
        trained = fit_model(enrolment.examples, old.kind, old.method, allowed, sites[0])
        write_atomically(path.resolve(), with_register(trained.data, sites, enrolment.used, path, masks))
        remove_half_written(path)
    unnamed = {Path(site) for site in register.sites} - {site.resolve() for site in sites}
    others = [folder for site in sorted(unnamed) for name, folder in enrolled(site) if name == person]
    return Forgotten(erasure, len(trained.manifest.people), links + others)


def after_all_of(folders: Sequence[Path], walks: Sequence[Path]) -> datetime:
    """Now, or later if a unit's clock ran ahead: the erasure must cover every copy of what it removed."""
    times = [consent.given for folder in folders if (consent := consent_in(folder))]
    times += filter(None, map(recorded_at, walks))
    return max([datetime.now(UTC), *(time + timedelta(seconds=1) for time in times if time >= datetime.now(UTC))])
