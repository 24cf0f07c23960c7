"""An evaluation, for the terminal."""

from collections.abc import Callable, Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from gaitway_trainer.evaluation.results import OVERALL, Evaluation, Ranks
from gaitway_trainer.training.rates import Rate


def tables(evaluation: Evaluation) -> list[Table]:
    results = {result.method: result for result in evaluation.methods}
    door = table(
        f"Walks and people left out; {evaluation.stranger_rate * 100:g}% of strangers allowed (95% bounds)",
        *("method", "members named", "members misnamed", "strangers named"),
    )
    for method, result in results.items():
        _, named, misnamed, strangers = result.chosen
        bounds = f"≥ {named.lower:.1%}", f"≤ {misnamed.upper:.1%}", f"≤ {strangers.upper:.1%}"
        door.add_row(method, *map(counted, (named, misnamed, strangers), bounds))
    return [
        grid("One gallery walk: rank 1 / rank 5, %", "method", {m: r.one_walk for m, r in results.items()}, both),
        *(
            grid("fgde, one gallery walk, by the power p: rank 1 / rank 5, %", "p", result.sweep, both)
            for result in results.values()
            if result.sweep
        ),
        grid("Each walk left out: rank 1 / rank 5, %", "method", {m: r.left_out for m, r in results.items()}, both),
        grid("Each walk left out: named, %", "method", {m: r.named for m, r in results.items()}, percent),
        door,
    ]


def table(title: str, *columns: str) -> Table:
    made = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title), pad_edge=False)
    for n, column in enumerate(columns):
        made.add_column(Text(column), justify="right" if n else "left", overflow="fold")  # a label is no markup
    return made


def grid[Cell](
    title: str,
    key: str,
    rows: Mapping[str, Mapping[str, Cell]] | Mapping[float, Mapping[str, Cell]],
    show: Callable[[Cell], str],
) -> Table:
    labels = sorted(dict.fromkeys(label for row in rows.values() for label in row), key=lambda name: name == OVERALL)
    made = table(title, key, *labels)
    for name, row in rows.items():
        made.add_row(str(name), *(show(row[label]) if label in row else "–" for label in labels))
    return made


def percent(rate: Rate) -> str:
    return f"{100 * rate.share:.1f}"


def both(ranks: Ranks) -> str:
    return " / ".join(map(percent, ranks))


def counted(rate: Rate, bound: str) -> str:
    return f"{rate.hits} of {rate.trials} ({bound})" if rate.trials else "–"
