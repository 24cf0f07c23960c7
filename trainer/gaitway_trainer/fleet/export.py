"""A copy of one person's data, for them."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import msgspec

from gaitway.errors import BadInput
from gaitway.field.names import enrolled, folded, suggestion
from gaitway.field.roster import read_roster
from gaitway.files import write_atomically
from gaitway.site import Site, subfolders
from gaitway.site.naming import entries


def export_person(sites: Sequence[Path], person: str, out: Path) -> int:
    """Returns the number of walks. The sites are numbered in the zip, since their folders may share a name."""
    everyone = [(n, *each) for n, site in enumerate(sites, 1) for each in enrolled(Site(site).folder)]
    folders = [(n, folder) for n, name, folder in everyone if name == person]
    if not folders:
        known = (name for _, name, _ in everyone)
        raise BadInput(person, f"nobody of this name is enrolled at these sites{suggestion(person, known)}")
    if out.exists():
        raise BadInput(out, "this file exists; choose another name")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        if entry := read_roster(*sites).get(folded(person)):
            archive.writestr("roster.json", msgspec.json.format(msgspec.json.encode(asdict(entry))))
        for n, folder in folders:
            loose = [path for path in entries(folder) if path.is_file()]
            for path in loose + [path for walk in subfolders(folder) for path in sorted(walk.rglob("*"))]:
                archive.write(path, f"site-{n}/{path.relative_to(folder)}")
    write_atomically(out, packed.getvalue())
    return sum(len(subfolders(folder)) for _, folder in folders)
