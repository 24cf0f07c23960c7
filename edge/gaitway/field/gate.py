"""Who must not be named: the blocked, the erased and the expired."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from gaitway.errors import BadInput
from gaitway.field.blocks import is_blocked
from gaitway.field.consent import consent_in
from gaitway.field.erasure import Erasure, erasure_files, merged, read_erasures
from gaitway.field.names import folded, folder_of, normal
from gaitway.field.register import Member, erased_in, register_of
from gaitway.field.roster import badge_id, read_roster, roster_files
from gaitway.model import Model


@dataclass(frozen=True)
class Known:
    """What the model's register, the roster and the erasure records say together."""

    stamp: object
    unreadable: str | None = None  # the file that keeps the gate shut
    members: dict[str, Member] = field(default_factory=dict)
    holders: dict[str, str] = field(default_factory=dict)  # by badge id
    erasures: list[Erasure] = field(default_factory=list)
    erased: set[str] = field(default_factory=set)  # and yet in the model


class Gate:
    """Follows its files as they change. While one cannot be read, everyone is barred."""

    def __init__(self, site: Path, state: Path | None, model: Model | None) -> None:
        self.site, self.state, self.model = site, state, model
        self._places = [site, state] if state else [site]
        self._known = Known(None)

    def barred(self, person: str, today: date | None = None) -> bool:
        known = self.known()
        if self.model is None or person in known.erased or person not in known.members:
            return True
        # A unit without a battery clock may start in the past, though not before its model was made.
        today = max(today or date.today(), self.model.manifest.created.astimezone().date())
        try:
            blocked = self.state is not None and is_blocked(self.state, person)
        except OSError:
            return True
        return blocked or today > (known.members[person].expires or date.max)

    def holder(self, badge: str) -> str:
        """The person behind a badge message, which gives either a badge id or a name."""
        known = self.known()
        if holder := known.holders.get(badge_id(badge)):
            return holder
        return normal(badge) if normal(badge) in known.members else spelt(badge, known.members)

    def keeps_walks(self, person: str) -> bool | None:
        """Their latest word, whether it was given at this unit or came with the model. None if there is none."""
        member, here = self.known().members.get(person), consent_in(folder_of(self.site, person))
        if member and member.agreed and not (here and here.given >= member.agreed):
            return member.keep_walks
        return here.keep_walks if here else None

    def known(self) -> Known:
        try:
            files = [*roster_files(self.site), *erasure_files(*self._places)]
            stamp: object = [(path, (status := path.stat()).st_ctime_ns, status.st_size) for path in files]
        except OSError:  # a file is being replaced, or its folder is closed to us
            stamp = object()
        known = self._known
        if stamp != known.stamp:
            try:
                known = self._read(stamp)
            except (BadInput, OSError) as error:
                known = Known(stamp, str(error.source if isinstance(error, BadInput) else error.filename))
            self._known = known
        return known

    def check(self) -> None:
        """Raises what keeps the gate shut."""
        self._read(None)

    def _read(self, stamp: object) -> Known:
        roster, erasures = read_roster(self.site), read_erasures(*self._places)
        if self.model is None:
            return Known(stamp, erasures=erasures)
        register = register_of(self.model.manifest)
        members = {person: register.members.get(person, Member()) for person in self.model.people}
        holders = {badge: person for person, member in members.items() for badge in member.badges}
        for person, member in members.items():
            if (entry := roster.get(folded(person))) and entry.expires:
                member.expires = min(entry.expires, member.expires or date.max)
        spellings = {folded(person): person for person in members}
        for key, entry in roster.items():
            holders |= dict.fromkeys(entry.badges, spellings.get(key, entry.person))
        everyone = merged([*erasures, *register.erasures])
        return Known(stamp, None, members, holders, everyone, erased_in(self.model.manifest, everyone))


def spelt(typed: str, people: dict[str, Member]) -> str:
    return next((person for person in people if folded(person) == folded(typed)), normal(typed))
