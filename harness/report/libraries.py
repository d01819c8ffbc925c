"""The scripts that draw a page's charts and tables, packed so that the page needs no network."""

import gzip
from base64 import b64encode
from functools import cache
from importlib.util import find_spec
from pathlib import Path

# BokehJS and DataTables, as their Python packages carry them. Neither package is imported.
_SCRIPTS = {
    "bokeh": ("bokeh", "server/static/js/bokeh.min.js"),
    "bokeh-api": ("bokeh", "server/static/js/bokeh-api.min.js"),
    "datatables": ("itables", "html/dt_bundle.js"),
}


@cache
def packed_libraries() -> dict[str, str]:
    """Each as gzip in base 64, which is half its size."""
    packed = {}
    for name, (package, file) in _SCRIPTS.items():
        spec = find_spec(package)
        assert spec is not None and spec.origin is not None
        script = Path(spec.origin).parent.joinpath(file).read_bytes()
        packed[name] = b64encode(gzip.compress(script, 4, mtime=0)).decode()
    return packed
