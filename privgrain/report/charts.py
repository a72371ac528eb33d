"""Charts as images inside a page. Colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import base64
import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999")
MARKERS = "osD^vP*Xh<>"


def new_figure(width: float = 8, height: float = 4.2) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def image_source(figure: "Figure") -> str:
    """For an `img` element, in which a picture can run no script, whatever its labels say."""
    from matplotlib import rc_context
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_parse_math(False)
    picture = io.BytesIO()
    with rc_context({"svg.hashsalt": "privgrain"}):
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
