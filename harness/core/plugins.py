"""Loading users' methods from files. Entry points are loaded with the built-in methods."""

import runpy
import sys
import traceback
from os import PathLike
from pathlib import Path

from harness.core.method import Files
from harness.errors import UsageError, exits_as_errors


def load_plugins(paths: Files | None) -> list[Path]:
    """Run Python files whose decorators register methods, as ``--plugin`` does.

    Parameters
    ----------
    paths : path, list of paths, or None
        The files. Each may import the modules beside it.

    Returns
    -------
    list of Path
        The files that were run.

    Examples
    --------
    >>> import harness, pathlib
    >>> code = "import harness; harness.space(lambda r, g, b: b, name='blue')"
    >>> _ = pathlib.Path("mylab.py").write_text(code)
    >>> _ = harness.load_plugins("mylab.py")
    >>> harness.convert([[[0.0, 0.0, 1.0]]], "blue").item()
    1.0
    """
    given = [paths] if isinstance(paths, str | PathLike) else paths or ()
    files = [Path(path).expanduser().resolve() for path in given]
    for file in files:
        _run(file)
    return files


def _run(path: Path) -> None:
    if not path.is_file():
        raise UsageError(f"The plugin {path} is not a file.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Under a name that cannot be imported, its functions go to other processes as code.
        with exits_as_errors():
            runpy.run_path(str(path), run_name=f"<plugin {path.stem}>")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        where = f", line {lines[-1]}" if lines else ""
        raise UsageError(
            f"The plugin {path}{where}: {type(error).__name__}: {error}"
        ) from error
