"""Self-contained HTML pages. Templates escape all text."""

import base64
import io
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LARGEST_PICTURE = (900, 900)
_TEMPLATES = Environment(
    loader=PackageLoader("sigtorch.markup"), autoescape=True, undefined=StrictUndefined
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values).encode(errors="replace").decode()


def picture(content: "np.ndarray | Figure") -> str:
    """A data URL for an image or a plot."""
    file = io.BytesIO()
    if hasattr(content, "savefig"):
        content.savefig(file, format="png", dpi=110)
    else:
        image = Image.fromarray(content)
        image.thumbnail(LARGEST_PICTURE)
        image.save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
