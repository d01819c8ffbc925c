"""Hydra composes the config, without disturbing a Hydra program that calls us."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.version import VersionBase
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from harness.core.parameters import parameters_of
from harness.data.named import CommonOptions
from harness.errors import UsageError, unknown
from harness.study.bounds import MOST_FILES, MOST_STORED_VALUES, Allowance, too_deep
from harness.study.config_source import LimitedConfigSource, make_file_limit_error
from harness.study.experiment import CONF, find_experiment, read_experiment
from harness.study.interpolation import limit_interpolations, wrap_interpolations
from harness.study.overrides import refuse_hydra_key

_DEFAULT_DATA = "staged"
_OUR_NAMES = ("config.yaml", "data", "experiment")
_LOCK = Lock()


@dataclass(frozen=True)
class _Layer:
    """One experiment file."""

    node: dict[str, Any]
    data: str | None  # The data set that it, or one that it extends, names.


@dataclass
class _Bases:
    """Where the experiments that one extends are found, and what they add up to."""

    folders: list[Path]
    count: int = 0
    allowance: Allowance = field(
        default_factory=lambda: Allowance("What the defaults lists bring in")
    )

    def spend(self, path: Path, node: dict[str, Any]) -> None:
        self.count += 1
        if self.count > MOST_FILES:
            raise make_file_limit_error(path)
        self.allowance.spend(node)


def compose_config(
    experiment: Path | None,
    data: str | None,
    settings: Sequence[tuple[str, Any]],
    config_dir: Path | None,
) -> dict[str, Any]:
    """The data group, under the experiment and those that it extends, under the settings."""
    folders = [config_dir / "experiment"] if config_dir else []
    layers = _layers(experiment, _Bases(folders), None, ()) if experiment else []
    data = data or (layers[-1].data if layers else None) or _DEFAULT_DATA
    _check_data_group(data, config_dir)
    names = [f"layer_{index}" for index in range(len(layers))]
    overrides = [f"data={data}"]
    if layers:
        overrides.append(f"+experiment=[{','.join(names)}]")
    if config_dir:
        address = f"{LimitedConfigSource.scheme()}://{config_dir.resolve()}"
        folder = QuotedString(address, Quote.single)
        overrides.append(f"hydra.searchpath=[{folder.with_quotes()}]")
    try:
        with _LOCK, _own_hydra(), limit_interpolations():
            Plugins.instance().register(LimitedConfigSource)
            for name, layer in zip(names, layers, strict=True):
                node = wrap_interpolations(_for_data(layer, data))
                ConfigStore.instance().store(
                    name, node, "experiment", package="_global_"
                )
            composed = compose("config", overrides)
            for key, value in settings:
                wrapped = wrap_interpolations(value, key.rpartition(".")[2])
                # The study validates the keys, so conf/ need not list them.
                OmegaConf.update(composed, key, wrapped, force_add=True)
            config: Any = OmegaConf.to_container(composed, resolve=True)
    except (HydraException, OmegaConfBaseException, RecursionError) as error:
        # OmegaConf wraps Python's error in its own, once for each level.
        if isinstance(error, RecursionError) or "RecursionError" in str(error):
            raise too_deep("The config, with its defaults and ${...},") from None
        raise UsageError(f"The config cannot be composed: {error}") from None
    Allowance("The config", MOST_STORED_VALUES).spend(config)
    return config


def _layers(
    path: Path, bases: _Bases, data: str | None, extended_by: tuple[Path, ...]
) -> list[_Layer]:
    """The file and all that its `defaults` list names, in the order that they apply."""
    if path.resolve() in extended_by:
        raise UsageError(f"{path} extends itself through its defaults.")
    node = read_experiment(path)
    if extended_by:
        bases.spend(path, node)
    _refuse_hydra_node(node.get("hydra"))
    defaults = node.pop("defaults", None) or []
    if not isinstance(defaults, list):
        raise UsageError(f"{path}: defaults is a list, as in 'defaults: [tour]'.")
    layers: list[_Layer] = []
    own_place = None
    for group, name in map(_default_entry, defaults):
        if name == "_self_":
            own_place = len(layers)
        elif group == "data":
            data = name
        elif group == "experiment":
            base = find_experiment(name, *bases.folders, path.parent)
            layers += _layers(base, bases, data, (*extended_by, path.resolve()))
            data = layers[-1].data
        else:
            raise unknown(
                f"group in the defaults of {path}", group, ("data", "experiment")
            )
    own = _Layer(node, node.get("data", {}).pop("name", None) or data)
    layers.insert(len(layers) if own_place is None else own_place, own)
    # The file names the results and the data, wherever its own keys apply.
    return [*layers, _Layer({"name": node["name"]}, own.data)]


def _default_entry(entry: Any) -> tuple[str, str]:
    """The group and option of "- base", "- /data: colorseg" or "- override /data: colorseg"."""
    if isinstance(entry, dict) and len(entry) == 1:
        ((key, option),) = entry.items()
        group = str(key).removeprefix("override ").strip().lstrip("/")
    else:
        group, _, option = str(entry).lstrip("/").rpartition("/")
    refuse_hydra_key(group)
    return group or "experiment", str(option).removesuffix(".yaml")


def _refuse_hydra_node(node: Any) -> None:
    if node is not None:
        inner = next(iter(node), "") if isinstance(node, dict) else ""
        refuse_hydra_key("hydra.run.dir" if inner == "run" else f"hydra.{inner}")


def _for_data(layer: _Layer, data: str) -> dict[str, Any]:
    """The options of one data set do not carry over to another."""
    options = layer.node.get("data", {})
    if layer.data is None and data != _DEFAULT_DATA:
        common = parameters_of(CommonOptions)
        options = {key: value for key, value in options.items() if key in common}
    elif layer.data not in (None, data):
        options = {}
    return layer.node | {"data": options}


def _check_data_group(name: str, config_dir: Path | None) -> None:
    folders = [folder / "data" for folder in (CONF, config_dir) if folder]
    known = [path.stem for folder in folders for path in folder.glob("*.yaml")]
    if name not in known:
        raise unknown("data set", name, known)


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra is global, and can be initialised only once at a time."""
    store, running = ConfigStore.instance().repo, GlobalHydra.instance()
    their_hydra, their_version = running.hydra, VersionBase.instance().getbase()
    their_nodes = {name: store.pop(name) for name in _OUR_NAMES if name in store}
    running.clear()
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            yield
    finally:
        store.pop("experiment", None)
        store.update(their_nodes)
        GlobalHydra.instance().hydra = their_hydra
        VersionBase.instance().version_base = their_version
