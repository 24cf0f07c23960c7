import sys
from pathlib import Path
from typing import Annotated

import typer

from gaitway_trainer.commands.train import Cache, Masks, StrangerRate


def command(
    site: Annotated[Path, typer.Argument(metavar="SITE", help="Walks named <n>-<label> are grouped by label.")],
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeat it to compare methods.  [default: metric]")
    ] = None,
    masks: Masks = False,
    stranger_rate: StrangerRate = 0.01,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a report for a manager.")] = None,
    tallies: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Units' badge tallies, to add to the report.")
    ] = None,
    experiments: Annotated[
        bool, typer.Option(help="With angles, run the paper's experiments; they take minutes.")
    ] = True,
    curves: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw those experiments' curves.")] = None,
    cache: Cache = True,
) -> None:
    """Measure methods on a site's enrolled walks: ranks by label, and who would be named."""
    from rich.console import Console

    from gaitway.errors import BadInput
    from gaitway.methods import DEFAULT
    from gaitway_trainer.evaluation import evaluate
    from gaitway_trainer.evaluation.tables import tables

    if tallies and not report:
        raise BadInput("--tallies", "they appear only in a report; add --report FILE.html")
    methods = list(dict.fromkeys(method or [DEFAULT]))
    experiments = experiments and "angles" in methods
    if curves and not experiments:
        raise BadInput("--curves", "they are of the experiments that --method angles runs")
    evaluation = evaluate(site, methods, masks, stranger_rate, cache)
    for skipped in dict.fromkeys(each for result in evaluation.methods for each in result.enrolment.skipped):
        print(f"not used: {skipped}", file=sys.stderr)
    for advice in (*evaluation.methods[0].look_alikes, *evaluation.methods[0].poor):
        print(f"warning: {advice}", file=sys.stderr)
    console = Console(width=None if sys.stdout.isatty() else 200)
    console.print(*tables(evaluation))
    if experiments:
        from gaitway_trainer.evaluation.multiview import multiview_tables

        console.print(*multiview_tables(site, masks, curves))
    if report:
        from gaitway_trainer.report import write_report

        write_report(evaluation, report, tallies)
        print(f"Wrote {report}.")
