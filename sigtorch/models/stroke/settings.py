"""The numbers that shape the stroke model's scores and are not learned. Its file holds them all."""

from dataclasses import dataclass, replace
from typing import Any

from sigtorch.imaging.tracing import USUAL_TRACING, Tracing

PARTS = 128  # every fourth point of a trace is described and matched


@dataclass(frozen=True)
class Settings:
    """Lengths are in layout units, in which a signature's ink has a spread of about 1."""

    pen: bool = False  # also judge the pen, and the size in pixels
    tracing: Tracing = USUAL_TRACING

    # The frame. Elongation runs from 0 for a disc to 1 for a line.
    levelling: tuple[float, float] = (0.5, 0.8)  # from this elongation in part, and then in full
    upright: float = 0.6  # a long axis within this angle of the vertical is levelled less
    even_out: float = 0.5  # how far towards a square a signature is stretched

    # The histograms around each part.
    cell: float = 0.08
    grid: tuple[int, int] = (100, 68)  # columns and rows of cells
    scales: tuple[int, ...] = (1, 2, 4)
    bins: int = 4  # on each side
    bin_spacing: float = 1.5  # in cells, at scale 1
    bin_blur: float = 0.75
    directions: int = 6
    direction_focus: float = 2.5
    gains: tuple[float, ...] = (1.5, 2, 0.3, 12)  # of bend, pressure, the part's own shape, and all

    # The describer.
    bfloat16: bool = True  # it may run in half precision, where that is quicker
    experts: int = 2
    hidden: int = 384
    dimensions: int = 64
    common_parts: int = 768  # of other people's signatures, which tell how rare a shape is
    summary_axes: int = 32  # kept of each zone's descriptor, in the vector that is searched

    # The matcher.
    loose: float = 0.25  # the cost of squared distance before bending
    tight: float = 0.6  # and after it
    stiffness: float = 0.45  # the reach over which the bending is smoothed
    trust: float = 4  # how much more a good match pulls than a poor one
    strain: float = 0.5  # the share of the distance's cost that counts against a match
    cost_floor: float = 0.03  # below this, a closer match is luck

    # The last layer. Differences in traits below their tolerances hardly count.
    tolerances: tuple[float, ...] = (0.17, 0.1, 0.1, 0.1, 0.3, 0.1, 0.1, 0.05, 0.05)
    variety_step: int = 3  # parts this far apart are alike on a plain loop, and not in a name
    coarse_zoom: float = 1.8  # a scan that must be enlarged more than this for tracing is coarse
    steady_prior: float = 0.3  # n references show (n - 1) / (n - this) of a writer's variation
    units: int = 12

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Settings:
        def frozen(values: dict[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}

        return replace(cls(**frozen(plain)), tracing=Tracing(**frozen(plain.get("tracing", {}))))
