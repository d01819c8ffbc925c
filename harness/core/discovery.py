"""Importing this module registers the built-in methods, and then installed plugins."""

from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import walk_packages

from harness.errors import UsageError, exits_as_errors

# A new file in either package needs no entry anywhere else.
for package in map(import_module, ("harness.methods", "harness.scores")):
    for module in walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)

for plugin in entry_points(group="colour_harness.plugins"):
    try:
        with exits_as_errors():
            plugin.load()
    except Exception as error:
        raise UsageError(
            f"The installed plugin {plugin.value} cannot be loaded: {error!r}"
        ) from error
