"""Importing the decoders that are not installed on every Python version."""

from importlib import import_module
from types import ModuleType

from harness.errors import UsageError


def import_decoder(package: str, file_type: str, conversion: str) -> ModuleType:
    """Import `package`, or raise a `UsageError` that names it and the remedies."""
    try:
        return import_module(package.replace("-", "_"))
    except ImportError as error:
        raise UsageError(
            f"reading {file_type} requires the package {package}, which cannot be "
            f"imported ({error}). Run 'pip install {package}', or install colour-harness "
            f"on Python 3.14, where it is included. Alternatively, {conversion}."
        ) from None
