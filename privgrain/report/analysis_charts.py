"""An analysis of the release beside that of the real table: a forest plot, and survival curves."""

from collections.abc import Sequence

from privgrain.evaluate.analyses.agreement import Agreement, Z
from privgrain.evaluate.analyses.survival import Curve
from privgrain.report.charts import COLOURS, image_source, new_figure, plain_axes

MOST_TERMS = 40
LONGEST_LABEL = 40
_REAL, _RELEASED = "#777777", COLOURS[0]


def forest_plot(agreement: Agreement, width: float = 7) -> str:
    """In real standard errors, so that terms of any unit share an axis and significance can be read off."""
    terms = agreement.effects[:MOST_TERMS]
    figure = new_figure(width, 1.0 + 0.3 * len(terms))
    axes = figure.add_subplot()
    for label, colour, shift, side in (("Original", _REAL, -0.17, 0), ("Release", _RELEASED, 0.17, 1)):
        points = [
            (estimate / term.real_error, place + shift, Z * error / term.real_error)
            for place, term in enumerate(terms)
            for estimate, error in [
                [(term.real, term.real_error), (term.released, term.released_error)][side]
            ]
            if estimate is not None and error is not None
        ]
        if points:
            estimates, places, errors = zip(*points, strict=True)
            axes.errorbar(
                estimates, places, xerr=errors, fmt="so"[side], color=colour, markersize=4, label=label
            )
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(terms)), [term.term[:LONGEST_LABEL] for term in terms])
    axes.set(ylim=(len(terms) - 0.5, -0.5), xlabel="Coefficient and 95% interval, in real standard errors")
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    plain_axes(axes, "x")
    return image_source(figure)


def survival_chart(curves: Sequence[Curve]) -> str:
    figure = new_figure(7, 3.6)
    axes = figure.add_subplot(xlabel="Time", ylabel="Share with no event", ylim=(0, 1.02))
    for curve, colour in zip(curves, ("black", *COLOURS), strict=False):
        axes.plot(curve.times, curve.real, color=colour, label=curve.group[:LONGEST_LABEL])
        axes.plot(curve.times, curve.released, color=colour, linestyle="--")
    figure.legend(loc="outside right upper", frameon=False, title="Solid: original\nDashed: release")
    plain_axes(axes, "y")
    return image_source(figure)
