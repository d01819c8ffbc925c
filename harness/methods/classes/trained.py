"""A classifier with its rule, set up for many photos."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.core.cell import Cell
from harness.core.classes import GROUND, Classes
from harness.core.image import Photo
from harness.core.rule import Rule
from harness.jit.types import Array
from harness.methods.classes.cleaning import without_specks
from harness.methods.classes.decision import classes_of
from harness.methods.classes.features import Features, classifier_of
from harness.methods.classes.palette import ColourTable


@dataclass(frozen=True)
class Trained:
    cell: Cell
    rule: Rule
    classes: Classes

    def indices(self, photo: Photo, valid: Array | None) -> Array:
        """(H, W) uint8. Pixels that are not valid are ground."""
        if self._table_of_indices and photo.pixels.dtype == np.uint8:
            indices = self._table_of_indices.look_up(photo.pixels)
            min_size = self.cell.algorithm.options["min_size"]
            indices = without_specks(indices, min_size) if min_size > 1 else indices
        else:
            indices = self.cell.predict(photo, rule=self.rule).values
        return indices if valid is None else np.where(valid, indices, np.uint8(GROUND))

    def values(self, photo: Photo, valid: Array | None) -> Array:
        """The classes in the truth's own values."""
        if self._table_of_values and valid is None and photo.pixels.dtype == np.uint8:
            return self._table_of_values.look_up(photo.pixels)
        return self.classes.own_values.take(self.indices(photo, valid), axis=0)

    @cached_property
    def _table_of_indices(self) -> ColourTable | None:
        return self._table(np.arange(len(self.classes), dtype=np.uint8))

    @cached_property
    def _table_of_values(self) -> ColourTable | None:
        """Where one look-up is all that there is to do."""
        values = self.classes.own_values
        are_bytes = values.dtype == np.uint8 and values.ndim == 1
        is_cleaned = self.cell.algorithm.options["min_size"] > 1
        return self._table(values) if are_bytes and not is_cleaned else None

    def _table(self, values: Array) -> ColourTable | None:
        features, rule = Features.of(self.cell), self.rule
        if not features.are_pixelwise or self.cell.algorithm.options["blur"]:
            return None

        def classify(colours: Photo) -> Array:
            return values.take(classes_of(rule, features.of_all(colours)))

        return ColourTable(classify, unused=min(set(range(256)) - set(values.tolist())))

    @property
    def words(self) -> str | None:
        """The rule as a sentence, if its classifier can state it."""
        say, options = classifier_of(self.cell).words, self.cell.algorithm.options
        names = [self.classes.names[each] for each in self.rule.known]
        names = [
            f"class {name}" if name[:1] in "-0123456789" else name for name in names
        ]
        if len(names) == 1:
            return f"{names[0]} everywhere"
        space = self.cell.space.method
        count = len(Photo(np.zeros((1, 1), np.uint8)).in_space(self.cell.space))
        words = (
            say(self.rule, space, space.channel_names(count), names) if say else None
        )
        if words and options["blur"]:
            words += f"; then smoothed at σ = {options['blur']:g}"
        if words and options["min_size"] > 1:
            words += f"; with no piece under {options['min_size']:,} pixels"
        return words
