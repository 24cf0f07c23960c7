"""Named against stranger rate, as SVG."""

import io
from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from gaitway_trainer.training.rates import OperatingPoint

BLUE, ORANGE = "#1f5f99", "#b4500a"
TICKS = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


def trade_off(curve: Sequence[OperatingPoint], chosen: OperatingPoint, allowed: float) -> str:
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    strangers, named = [point.strangers.share for point in curve], [point.named for point in curve]
    low, high = [rate.lower for rate in named], [rate.upper for rate in named]
    axes.fill_between(strangers, low, high, color=BLUE, alpha=0.15, linewidth=0, label="Likely range")
    axes.plot(strangers, [rate.share for rate in named], color=BLUE, label="Stricter (left) or looser (right)")
    axes.axvline(allowed, color="grey", linestyle=":", label="Allowed for strangers")
    across, up = ([[rate.share - rate.lower], [rate.upper - rate.share]] for rate in (chosen.strangers, chosen.named))
    point = chosen.strangers.share, chosen.named.share
    axes.errorbar(*point, up, across, "o", color=ORANGE, capsize=4, label="This site's setting", zorder=3)
    axes.set_xscale("symlog", linthresh=0.02, linscale=0.6)
    axes.set_xticks(TICKS, [f"{tick:.0%}" for tick in TICKS])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(-0.002, 1.05), ylim=(0, 1.03))
    axes.set(xlabel="Strangers' walks that get a name", ylabel="Enrolled people's walks named")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
    axes.set_axisbelow(True)
    axes.legend(loc="lower right", frameon=False)
    drawn = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + drawn.getvalue().partition("<svg")[2]
