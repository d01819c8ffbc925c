"""harness export."""

from pathlib import Path

from harness.commands.options import AnyPath, as_path
from harness.commands.terminal import Terminal
from harness.core.method import Files
from harness.core.plugins import load_plugins
from harness.core.words import number
from harness.data.atomic_write import write_atomically
from harness.errors import UsageError
from harness.results.export.opencv_lines import opencv_lines
from harness.results.export.script import script_of
from harness.results.model import Model, Role
from harness.results.store import load_model


def export(
    run: AnyPath | Model,
    out: AnyPath,
    *,
    rule: Role = "winner",
    overwrite: bool = False,
    plugin: Files | None = None,
    quiet: bool = False,
) -> Path:
    """Write a model of classes as a file that needs only NumPy, as ``harness export`` does.

    The file has ``predict(image)``, for a path or an array. For a threshold,
    the lines for OpenCV are printed too.

    Parameters
    ----------
    run : path or Model
        A run's folder, a model's .npz file, or a model from `fit`.
    out : path
        The Python file to write.
    rule : {"winner", "simplest", "threshold"}
        The run's winner, the simplest rule that cannot be told from it, or its best
        threshold.
    overwrite : bool
        Replace the file if it exists.
    plugin : path or list of paths, optional
        The files of your own methods, if the model has one.
    quiet : bool
        Print nothing.

    Returns
    -------
    Path
        The file.

    Examples
    --------
    >>> import harness, numpy as np, runpy
    >>> model = harness.fit([[[0.1, 0.9]]], [[[0, 255]]], space="gray", algorithm="threshold")
    >>> path = harness.export(model, "rule.py", quiet=True)
    >>> runpy.run_path("rule.py")["predict"](np.full((1, 2, 3), 200, np.uint8))
    array([[255, 255]], dtype=uint8)
    """
    terminal, path = Terminal(quiet), as_path(out)
    if path.suffix != ".py" or path.is_dir():
        raise UsageError(f"--out must name a Python file, such as rule.py, not {path}.")
    load_plugins(plugin)
    model = run if isinstance(run, Model) else load_model(run, "classes", rule=rule)
    if model.finds != "classes":
        raise UsageError(
            f"Only a model of classes can be exported, and this finds {model.finds}."
        )
    remarks = [
        f"{model.cell.name}: {model.words}." if model.words else f"{model.cell.name}."
    ]
    if model.score is not None:
        remarks.append(
            f"Held out by photo, it scored {model.score_name} {number(model.score)}."
        )
    script = script_of(model, remarks).encode()
    if path.exists() and path.read_bytes() != script and not overwrite:
        raise UsageError(
            f"This would replace {path}. Choose another --out, or pass --overwrite."
        )
    try:
        write_atomically(path, script)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    terminal.say(" ".join(remarks))
    terminal.say(
        f"Wrote {path}. Call its predict('photo.png'), which reads the file as the run did, "
        "or predict(array)."
    )
    lines = opencv_lines(model, path.stem if path.stem.isidentifier() else "rule")
    if lines:
        terminal.say(
            f"With OpenCV, whose rounding may move a few pixels at the cuts:\n\n{lines}"
        )
    return path
