"""Filling in a page's template. All text is escaped."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from harness.core.words import counted, number

# The colours of viridis, from the worst to the best.
_HEAT = ((68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37))


def render(template: str, **values: object) -> bytes:
    page = _environment().get_template(template).render(values)
    return page.encode(errors="backslashreplace")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "base64": lambda data: b64encode(data).decode(),
        "sha256": lambda text: sha256(text.encode()).digest(),
        "counted": counted,
        "number": number,
        "json": _json,
        "heat": _heat,
        "kind": lambda part: type(part).__name__,
    }
    return environment


def _json(value: object) -> Markup:
    """For a script element, which no text in it can end. NaN becomes null."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


def _heat(merit: float) -> str:
    """The style of a heat map's cell."""
    stops = np.linspace(0, 1, len(_HEAT))
    red, green, blue = (
        round(np.interp(merit, stops, each)) for each in zip(*_HEAT, strict=True)
    )
    ink = "#000" if merit > 0.45 else "#fff"
    return f"background:#{red:02x}{green:02x}{blue:02x};color:{ink}"
