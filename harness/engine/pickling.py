"""Preparing users' methods for cloudpickle, which sends them to worker processes."""

import inspect
from annotationlib import Format, get_annotations, type_repr
from dataclasses import Field
from io import BytesIO
from pickle import PicklingError
from typing import Any

from cloudpickle import Pickler, dumps


def prepare_for_pickling(value: object) -> None:
    """Make the annotations in `value` picklable, and raise if anything else is not."""
    _AnnotationPickler(BytesIO()).dump(value)


class _AnnotationPickler(Pickler):
    """Replaces the annotations that cloudpickle cannot serialise with strings.

    Those are names imported under TYPE_CHECKING, and the `type` aliases of a plug-in.
    """

    def reducer_override(self, value: Any) -> Any:
        if inspect.isfunction(value):
            try:
                is_pickled_by_name = super().reducer_override(value) is NotImplemented
                if not is_pickled_by_name:
                    dumps(value.__annotations__)
            except NameError, PicklingError, TypeError:
                value.__annotations__ = get_annotations(value, format=Format.STRING)
        elif isinstance(value, Field):
            try:
                dumps(value.type)
            except PicklingError, TypeError:
                value.type = type_repr(value.type)
        return super().reducer_override(value)
