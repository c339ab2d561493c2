"""What all reports share. Templates escape everything that they are given."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from plansight.files import PathLike, write_atomically

if TYPE_CHECKING:
    from PIL import Image

THUMBNAIL = 192


def write_page(template: str, path: PathLike, **values: Any) -> None:
    """`template` extends base.html."""
    text = _environment().get_template(template).render(values)
    with write_atomically(path) as file:
        file.write(text)


def embedded(image: "Image.Image", side: int = THUMBNAIL) -> str:
    """A data URL. Small pictures keep every pixel."""
    small, buffer = image.copy(), io.BytesIO()
    small.thumbnail((side, side))
    kind = "png" if small.size == image.size else "jpeg"
    small.save(buffer, kind)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


class _Environment(jinja2.Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja would try a dict's keys only after an AttributeError, which is most of the time of a long page."""
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = _Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"percent": "{:.0%}".format, "count": "{:,}".format, "px": "{:.1f}".format}
    return environment
