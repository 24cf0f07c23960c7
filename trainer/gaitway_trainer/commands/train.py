import sys
from pathlib import Path
from typing import Annotated

import typer

Masks = Annotated[bool, typer.Option("--masks", help="Room recordings hold silhouette masks, not colour.")]
StrangerRate = Annotated[float, typer.Option(help="The greatest share of strangers' walks that may get a name.")]
Cache = Annotated[bool, typer.Option(help="Keep each walk's features in its folder, for the next run.")]


def command(
    sites: Annotated[list[Path], typer.Argument(metavar="SITE...", help="A name at several sites is one person.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="How to recognise people.")] = "metric",
    masks: Masks = False,
    stranger_rate: StrangerRate = 0.01,
    cache: Cache = True,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Read walks on this Dask scheduler.")] = None,
) -> None:
    """Fit a model to the enrolled walks, and report the error to expect."""
    from gaitway_trainer.training import train
    from gaitway_trainer.training.cluster import workers_at
    from gaitway_trainer.training.summary import expected_error

    with workers_at(cluster):
        trained = train(sites, out, method, masks=masks, stranger_rate=stranger_rate, cached=cache)
    for skipped in trained.skipped:
        print(f"not used: {skipped}", file=sys.stderr)
    for warning in trained.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    print(f"Wrote {out}. Method: {method}. People: {len(trained.manifest.people)}.")
    print(*expected_error(trained.manifest), sep="\n")
