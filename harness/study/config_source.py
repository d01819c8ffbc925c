"""A Hydra config source that applies the YAML limits to a user's config directory."""

import re
from pathlib import Path
from typing import Any

from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf

from harness.errors import UsageError
from harness.study.bounds import MOST_FILES, Allowance, read_bytes
from harness.study.interpolation import wrap_interpolations
from harness.study.yaml_files import read_yaml

_HEADER_BYTES = 512  # Hydra searches this prefix for the directive.


class LimitedConfigSource(ConfigSource):
    """Reads each config of a directory as an experiment file is read."""

    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        self.size_limiter = Allowance(f"The config in {self.path}")
        # Hydra loads a file once, however often it is included. The product of the
        # lengths of the defaults lists is an upper bound on that count.
        self.max_inclusion_count = 1

    @staticmethod
    def scheme() -> str:
        return "harness"

    def load_config(self, config_path: str) -> ConfigResult:
        path = self._get_file_path(config_path)
        content = read_yaml(path) or {}
        if not isinstance(content, dict):
            raise UsageError(f"{path}, line 1: expected lines such as 'key: value'.")
        self.size_limiter.spend([content] * self.max_inclusion_count)
        self.max_inclusion_count *= max(1, _count_options(content.get("defaults")))
        if self.max_inclusion_count > MOST_FILES:
            raise make_file_limit_error(path)
        config = wrap_interpolations(content)
        if "defaults" in content:  # Hydra resolves these against group names only.
            config["defaults"] = content["defaults"]
        return ConfigResult(
            provider=self.provider,
            path=self.full_path(),
            config=OmegaConf.create(config),
            header={"package": _read_package_directive(path)},
        )

    def available(self) -> bool:
        return self.is_group("")

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def is_config(self, config_path: str) -> bool:
        return self._get_file_path(config_path).is_file()

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        directory, names = Path(self.path, config_path), set()
        if results_filter != ObjectType.GROUP:
            names |= {path.stem for path in directory.glob("*.yaml")}
        if results_filter != ObjectType.CONFIG:
            names |= {path.name for path in directory.glob("*/")}
        return sorted(names)

    def _get_file_path(self, config_path: str) -> Path:
        return Path(self.path, f"{config_path.removesuffix('.yaml')}.yaml")


def make_file_limit_error(path: Path) -> UsageError:
    return UsageError(
        f"{path}: the defaults lists exceed the limit of {MOST_FILES} files, counting "
        "each repeat. Include each file once."
    )


def _read_package_directive(path: Path) -> str | None:
    header = read_bytes(path)[:_HEADER_BYTES].decode("utf-8-sig", "replace")
    for line in filter(str.strip, header.splitlines()):
        if directive := re.match(r"\s*#\s*@package\s+(\S+)", line):
            return directive[1]
        if not re.match(r"\s*#\s*@", line):  # As in Hydra, this ends the header.
            break
    return None


def _count_options(defaults: Any) -> int:
    if isinstance(defaults, dict):
        return _count_options(list(defaults.values()))
    if isinstance(defaults, list):
        return sum(map(_count_options, defaults))
    return 0 if defaults in (None, "_self_") else 1
