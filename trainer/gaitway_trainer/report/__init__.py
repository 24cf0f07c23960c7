"""The report for a site manager: one HTML file that loads nothing."""

from collections import defaultdict
from datetime import date
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gaitway.field import records
from gaitway.field.names import folded
from gaitway.field.roster import Entry, doubts, read_roster
from gaitway.field.tally import read_tallies
from gaitway.files import write_atomically
from gaitway.site import Walk
from gaitway_trainer.evaluation.results import OVERALL, Evaluation
from gaitway_trainer.report.chart import trade_off
from gaitway_trainer.report.pictures import portraits
from gaitway_trainer.report.readiness import doors_of, judge, percent


def write_report(evaluation: Evaluation, path: Path, tallies: Path | None = None) -> None:
    """It judges the first method. `tallies` is a unit's `kept` folder, if that has not been copied into the site."""
    result, roster = evaluation.methods[0], read_roster(evaluation.site)
    walks: dict[str, list[Walk]] = defaultdict(list)
    for walk in result.enrolment.used:
        walks[walk.person].append(walk)
    doors = doors_of(read_tallies(tallies or evaluation.site))
    pages = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)
    pages.filters["percent"] = percent
    page = pages.get_template("report.html").render(
        site=evaluation.site.resolve().name,
        evaluation=evaluation,
        result=result,
        overall=OVERALL,
        today=date.today(),
        doors=doors,
        doubts=doubts(roster, walks),
        readiness=judge(result.chosen, evaluation.stranger_rate, doors),
        chart=Markup(trade_off(result.curve, result.chosen, evaluation.stranger_rate)),
        walks=walks,
        portraits=portraits({person: own[0] for person, own in walks.items()}, evaluation.masks),
        entry=lambda person: roster.get(folded(person), Entry(person)),
    )
    records.make_private(path.parent)
    write_atomically(path, page.encode(errors="replace"))
