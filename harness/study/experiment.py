"""Experiment files and manifests: finding them, and reading each as a node of config."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.errors import UsageError, unknown
from harness.study.bounds import (
    MOST_STORED_VALUES,
    Allowance,
    read_bytes,
    too_deep,
    too_large,
)
from harness.study.study import nested
from harness.study.yaml_files import TEXT_KEYS, read_yaml

_PACKAGE = Path(__file__).parents[1]
# Wheel or checkout.
_HOME = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent
CONF = _HOME / "conf"
SCORING = CONF / "score.yaml"  # What `harness score` starts from.
_MANIFEST_MEGABYTES = 16


def experiments(*folders: Path) -> dict[str, Path]:
    """The shipped experiments; over them those in ./experiments, and then in `folders`."""
    return {
        path.stem: path
        for folder in (_HOME / "experiments", Path("experiments"), *folders)
        for path in sorted(folder.glob("*.y*ml"))
    }


def find_experiment(name: str, *folders: Path) -> Path:
    known = experiments(*folders)
    if name in known:
        return known[name]
    if name.endswith((".yaml", ".yml")):
        raise UsageError(
            f"experiment= takes a name. For a file, write --experiment {name}"
        )
    raise unknown("experiment", name, known)


def read_experiment(path: Path) -> dict[str, Any]:
    """The file as Hydra is to see it, with no interpolation in what is only text."""
    content = read_json(path) if path.suffix.lower() == ".json" else read_yaml(path)
    if not isinstance(content, dict) or not content:
        raise UsageError(
            f"{path}, line 1: expected lines of the form 'key: value', "
            "such as 'space: [rgb, lab]'."
        )
    if "format" in content and "config" in content:
        return _escaped(_stored_config(path, content), is_text=True)
    if not isinstance(content.get("data", {}), dict):
        content["data"] = {"name": str(content["data"])}
    content = nested(content)
    if content.get("reference"):
        content["reference"] = _reference(path, content["reference"])
    return _escaped({"name": path.stem} | content, is_text=False)


def _reference(path: Path, given: Any) -> dict[str, Any]:
    """Its file lies beside the experiment. It is read when the grid is known."""
    if not isinstance(given, dict) or not (given.get("file") or "rows" in given):
        raise UsageError(
            f"{path}: write the reference as '{{file: figures.csv, source: whose they are}}'."
        )
    if not given.get("file"):  # Its rows replace the file of any study that it extends.
        return given | {"file": None}
    file = path.parent / Path(str(given["file"])).expanduser()
    return given | {"file": str(file.absolute())}


def _stored_config(path: Path, manifest: Mapping[str, Any]) -> dict[str, Any]:
    try:
        config = config_of(manifest)
        if config.get("reference"):
            config["reference"] = config["reference"] | {"stored": True}
    except KeyError, TypeError, ValueError, RecursionError:
        raise UsageError(f"{path} is not a manifest as a run writes one.") from None
    return config


def config_of(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """A manifest's config, in the present format."""
    config = dict(manifest["config"])
    if manifest["format"] > 1:
        return config
    # Format 1 left these to defaults that are not today's.
    config["follow_truth"] = False
    folders = [json.loads(each["params"]) for each in config.get("predictions", ())]
    if "bsds" in config:
        config["bsds"] = config["bsds"] | {"nms": any(each["nms"] for each in folders)}
    if not folders:
        return config | {"scores": list(manifest["signatures"]) or None}
    return config | {
        "predictions": {"invert": any(each["invert"] for each in folders)},
        "data": {"name": "folder"},
        "scores": ["bsds"],
        "tune": {"folds": None},
    }


def _escaped(value: Any, is_text: bool) -> Any:
    if isinstance(value, dict):
        return {
            key: _escaped(each, is_text or key in (*TEXT_KEYS, "rows", "file"))
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [_escaped(each, is_text) for each in value]
    if isinstance(value, str) and is_text:
        # OmegaConf reads \${ as ${, and halves the backslashes before it.
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    return value


def read_json(path: Path) -> Any:
    data = read_bytes(path, _MANIFEST_MEGABYTES)
    try:
        content = json.loads(data)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} cannot be read as JSON: {error}") from None
    except ValueError:  # Python's own limit on digits.
        raise too_large(str(path)) from None
    except RecursionError:
        raise too_deep(str(path)) from None
    Allowance(str(path), MOST_STORED_VALUES).spend(content)
    return content
