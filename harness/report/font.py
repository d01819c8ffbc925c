"""The figures' font. Each PDF cuts its letters out of it, which is slow unless it is small."""

from functools import cache
from pathlib import Path
from uuid import uuid4

import matplotlib as mpl
from fontTools import subset
from matplotlib import font_manager

_WHOLE, _SMALL = "DejaVu Sans", "HarnessSans"
_LETTERS = [*range(0x20, 0x7F), *map(ord, "°±×−–…σθαρ")]
_FAMILY, _FULL_NAME, _POSTSCRIPT_NAME, _TYPOGRAPHIC_FAMILY = 1, 4, 6, 16


@cache
def font_families() -> list[str]:
    """The default font cut down to the usual letters, and then whole for any others."""
    options = subset.Options(
        hinting=False, legacy_kern=True, glyph_names=True, notdef_outline=True
    )
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    font = subset.load_font(font_manager.findfont(_WHOLE), options)
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=_LETTERS)
    cutter.subset(font)
    for name in font["name"].names:
        if name.nameID in (_FAMILY, _FULL_NAME, _POSTSCRIPT_NAME, _TYPOGRAPHIC_FAMILY):
            name.string = _SMALL

    # It is moved into place, since other processes may be reading the last one.
    path = Path(mpl.get_cachedir()) / f"colour-harness-{mpl.__version__}.ttf"
    draft = path.with_suffix(f".{uuid4().hex}")
    font.save(draft)
    draft.replace(path)
    font_manager.fontManager.addfont(path)
    return [_SMALL, _WHOLE]
