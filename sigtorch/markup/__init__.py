"""Self-contained HTML pages. Templates escape all text."""

import base64
import io
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LONGEST_PAGE, LONGEST_CROP = 1100, 700  # the sides of pictures, in pixels
_TEMPLATES = Environment(
    loader=PackageLoader("sigtorch.markup"), autoescape=True, undefined=StrictUndefined
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values).encode(errors="replace").decode()


def thumbnail(pixels: np.ndarray, longest: int = LONGEST_PAGE, quality: int = 70) -> bytes:
    """A JPEG of an image that is reduced to fit."""
    small = Image.fromarray(pixels)
    small.thumbnail((longest, longest))
    small.save(file := io.BytesIO(), "JPEG", quality=quality, optimize=True)
    return file.getvalue()


def smaller(jpeg: bytes, longest: int) -> bytes:
    return thumbnail(np.asarray(Image.open(io.BytesIO(jpeg))), longest, quality=50)


def picture(content: bytes | Figure) -> str:
    """A data URL for a JPEG or a plot."""
    if isinstance(content, bytes):
        return "data:image/jpeg;base64," + base64.b64encode(content).decode()
    content.savefig(file := io.BytesIO(), format="png", dpi=110)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


_TEMPLATES.filters |= {"picture": picture, "smaller": smaller}
