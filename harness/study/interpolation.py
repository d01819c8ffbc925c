"""Limits on OmegaConf's ``${...}`` interpolations, which can expand exponentially.

OmegaConf has no limit of its own. Each interpolated string is therefore replaced by a call
to a custom resolver, which counts the evaluation before OmegaConf performs it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf

from harness.errors import UsageError
from harness.study.bounds import Allowance

MAX_INTERPOLATIONS = 1_000
_RESOLVER_NAME = "harness.interpolation"


class _InterpolationLimiter:
    def __init__(self) -> None:
        self.expressions: list[tuple[str, str]] = []  # (key, interpolated string)
        self.evaluation_count = 0
        self.size_limiter = Allowance("The result of the ${...} interpolations")
        self.limit_error: UsageError | None = None

    def add_expression(self, key: str, expression: str) -> str:
        self.expressions.append((key, expression))
        return _format_resolver_call(len(self.expressions) - 1)

    def evaluate(self, index: int, *, _parent_: DictConfig | ListConfig) -> Any:
        """Evaluate an expression at its own key, where its relative references hold."""
        name, expression = self.expressions[index]
        key: Any = int(name) if isinstance(_parent_, ListConfig) else name
        try:
            self._count_evaluation()
            _parent_[key] = expression
            value = _parent_[key]
            is_config = OmegaConf.is_config(value)
            self.size_limiter.spend(
                OmegaConf.to_container(value) if is_config else value
            )
        except UsageError as error:
            self.limit_error = self.limit_error or error
            raise
        finally:
            _parent_[key] = _format_resolver_call(index)
        return value

    def _count_evaluation(self) -> None:
        self.evaluation_count += 1
        if self.evaluation_count > MAX_INTERPOLATIONS:
            raise UsageError(
                f"The config exceeds the limit of {MAX_INTERPOLATIONS:,} ${{...}} "
                "interpolations, counting each repeat. Use literal values."
            )


_ACTIVE_LIMITER: ContextVar[_InterpolationLimiter] = ContextVar("interpolation_limiter")


@contextmanager
def limit_interpolations() -> Iterator[None]:
    """Enforce the limits on the values that `wrap_interpolations` returns in this block."""
    limiter = _InterpolationLimiter()
    OmegaConf.register_new_resolver(_RESOLVER_NAME, limiter.evaluate, replace=True)
    try:
        with _ACTIVE_LIMITER.set(limiter):
            yield
    finally:
        OmegaConf.clear_resolver(_RESOLVER_NAME)
        # OmegaConf rewords a resolver's errors, and ignores them during a merge.
        if limiter.limit_error:
            raise limiter.limit_error from None


def wrap_interpolations(value: Any, key: object = "") -> Any:
    """Return a copy of `value`, which is stored under `key`, with counted interpolations."""
    if isinstance(value, dict):
        return {name: wrap_interpolations(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [wrap_interpolations(item, index) for index, item in enumerate(value)]
    if not (isinstance(value, str) and "${" in value):
        return value
    if "${oc.create" in "".join(value.split()):
        raise UsageError(
            f"Key '{key}' uses oc.create, which parses YAML with no size limit. "
            "Use literal values."
        )
    return _ACTIVE_LIMITER.get().add_expression(str(key), value)


def _format_resolver_call(index: int) -> str:
    return f"${{{_RESOLVER_NAME}:{index}}}"
