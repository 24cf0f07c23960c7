"""What a person agreed to, kept beside their walks."""

import getpass
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from gaitway.field import records
from gaitway.field.names import folder_of

FILE = "consent.json"
Moment = Annotated[datetime, Meta(tz=True)]

WORDING = """\
This unit will record your outline and the way you walk, without colour or face, to recognise you at this building's
doors. That is biometric data. You may say no and use a badge or key instead. You may ask at any time for a copy of your
data, or to have it erased."""
KEEPING = """\
The doors can also keep a few of your walks when you use your badge, so that they learn your other clothes. Each kept
walk shows when you came to that door."""


class Consent(records.Record, kw_only=True):
    given: Moment
    unit: str
    recorded_by: str  # the account that ran `enrol`
    wording: str
    keep_walks: bool


def consent_in(person_folder: Path) -> Consent | None:
    return records.load(person_folder / FILE, Consent)


def record(site: Path, person: str, unit: str, keep_walks: bool | None) -> None:
    """Where `keep_walks` was not asked, an earlier answer at this unit stands."""
    folder = folder_of(site, person)
    if keep_walks is None:
        keep_walks = bool((earlier := consent_in(folder)) and earlier.keep_walks)
    wording = " ".join(f"{WORDING} {KEEPING if keep_walks else ''}".split())
    account = os.environ.get("SUDO_USER") or getpass.getuser()
    given = Consent(given=datetime.now(UTC), unit=unit, recorded_by=account, wording=wording, keep_walks=keep_walks)
    records.save(folder / FILE, given)
