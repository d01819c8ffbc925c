"""Gabor filter banks, computed separably and only where they are sampled.

A first pass goes down the columns, and a second across the row that it gives. Between
them the row is laid out as `step` phases, one after another: phase p holds its pixels
p, p + step and so on. The k-th taps of all the samples are then side by side.
"""

from functools import cache, partial
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from harness.core.filters import clamp
from harness.core.parameters import Between
from harness.errors import Meaningless
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.methods.texture.windows import sample_positions

# The side of the largest filter, in pixels. Smaller ones are padded with zeros.
MASK = 32
_REAL, _IMAGINARY = 0, 1


class _Filters(NamedTuple):
    frequencies: tuple[int, ...]  # Cycles in a mask.
    directions: tuple[int, ...]  # Degrees.


Bank = Literal["small", "large"]
MaskSize = Annotated[int, Between(9, MASK)]
BANKS = {
    "small": _Filters(frequencies=(2, 4), directions=(0, 90)),
    "large": _Filters(frequencies=(2, 4, 8, 12), directions=(0, 45, 90, 135)),
}


class _Taps(NamedTuple):
    """The filters of one frequency. An axis of 2 is the real and the imaginary part."""

    envelope: Array  # (MASK,)
    down: Array  # (directions, 2, MASK)
    across: Array  # (directions, 2, 2 × MASK)
    means: Array  # (directions, 2): the share of the envelope that makes the mean 0.


def gabor(
    plane: Array, step: int = 4, bank: Bank = "small", mask_size: MaskSize = MASK
) -> Array:
    """The magnitude of each filter's response, frequency by frequency."""
    rows = sample_positions(plane.shape[0], step)
    columns = sample_positions(plane.shape[1], step)
    grid = len(rows), len(columns)
    # So that a flat image gives exactly 0.
    centred = np.ascontiguousarray(plane - plane[0, 0], np.float32)
    frequencies, directions = BANKS[bank]
    if mask_size <= 2 * max(frequencies):
        raise Meaningless(
            f"bank={bank} has {max(frequencies)} cycles per mask, "
            f"so mask_size must exceed {2 * max(frequencies)}, not {mask_size}"
        )
    out = np.empty((len(frequencies), len(directions), *grid), np.float32)
    for cycles, responses in zip(frequencies, out, strict=True):
        _respond(centred, rows, step, _taps(cycles, directions, mask_size), responses)
    return out.reshape(-1, *grid)


@cache
def _taps(cycles: int, directions: tuple[int, ...], mask_size: int) -> _Taps:
    offsets = np.arange(MASK) - MASK // 2
    sigma = mask_size * min(0.56 / cycles, 1 / 6)  # An octave wide, or all that fits.
    envelope = np.exp(-0.5 * (offsets / sigma) ** 2)
    envelope *= np.isin(offsets, np.arange(mask_size) - mask_size // 2)
    envelope /= envelope.sum()
    phase = 2j * np.pi * cycles / mask_size * offsets
    angles = np.radians(directions)[:, None]
    down = envelope * np.exp(phase * np.sin(angles))
    across = envelope * np.exp(phase * np.cos(angles))
    means = down.sum(axis=1) * across.sum(axis=1)
    # Each part of the response is one sum, over the real and then the imaginary part of
    # the first pass.
    to_real = np.hstack([across.real, -across.imag])
    to_imaginary = np.hstack([across.imag, across.real])
    return _Taps(
        envelope=envelope.astype(np.float32),
        down=np.stack([down.real, down.imag], axis=1).astype(np.float32),
        across=np.stack([to_real, to_imaginary], axis=1).astype(np.float32),
        means=np.stack([means.real, means.imag], axis=1).astype(np.float32),
    )


@kernel
def _respond(plane: Array, rows: Array, step: int, taps: _Taps, out: Array) -> None:
    """Fill `out`, of shape (directions, rows, samples in a row)."""
    envelope, down, across, means = taps
    height, width = plane.shape
    samples = out.shape[2]
    pixels = plane.ravel()
    sources, tap_starts = _phase_layout(width, samples, step)
    row_starts = np.empty(MASK, np.uint64)
    row = np.empty(width, np.float32)
    phases = np.empty(2 * len(sources), np.float32)  # Real, and then imaginary.
    blurred = np.empty(samples, np.float32)
    real = np.empty(samples, np.float32)
    imaginary = np.empty(samples, np.float32)

    for y in range(len(rows)):
        for k in range(MASK):
            row_starts[k] = clamp(rows[y] + k - MASK // 2, height) * width
        _weighted_sum(pixels, row_starts, envelope, row)
        _lay_out(row, sources, phases, step)
        _weighted_sum(phases, tap_starts, envelope, blurred)
        for direction in range(len(down)):
            for part in range(2):
                _weighted_sum(pixels, row_starts, down[direction, part], row)
                _lay_out(row, sources, phases[part * len(sources) :], step)
            _weighted_sum(phases, tap_starts, across[direction, _REAL], real)
            _weighted_sum(phases, tap_starts, across[direction, _IMAGINARY], imaginary)
            real_mean = means[direction, _REAL]
            imaginary_mean = means[direction, _IMAGINARY]
            for x in range(samples):
                even = real[x] - real_mean * blurred[x]
                odd = imaginary[x] - imaginary_mean * blurred[x]
                out[direction, y, x] = np.sqrt(even**2 + odd**2)


@inline
def _phase_layout(width: int, samples: int, step: int) -> tuple[Array, Array]:
    """The column that each place of the phases holds, and where each tap starts.

    The taps are those of the real part, and then of the imaginary part that follows it.
    """
    phase_length = samples + (MASK + step - 1) // step
    first_column = min(step // 2, width - 1) - MASK // 2
    sources = np.empty(step * phase_length, np.uint32)
    for i in range(len(sources)):
        phase, place = divmod(i, phase_length)
        sources[i] = clamp(first_column + place * step + phase, width)
    tap_starts = np.empty(2 * MASK, np.uint64)
    for k in range(2 * MASK):
        part, tap = divmod(k, MASK)
        place, phase = divmod(tap, step)
        tap_starts[k] = part * len(sources) + phase * phase_length + place
    return sources, tap_starts


@inline
def _lay_out(row: Array, sources: Array, out: Array, step: int) -> None:
    if step == 1:  # No gather is needed, but at the ends.
        for x in range(MASK // 2):
            out[x] = row[0]
            out[MASK // 2 + len(row) + x] = row[-1]
        for x in range(len(row)):
            out[MASK // 2 + x] = row[x]
    else:
        for x in range(len(sources)):
            out[x] = row[sources[x]]


@partial(inline, fastmath={"contract"})
def _weighted_sum(values: Array, starts: Array, taps: Array, out: Array) -> None:
    """out[x] = Σ taps[k] × values[starts[k] + x], eight taps at a time."""
    out[:] = 0
    for k in range(0, len(taps), 8):
        weights = _eight(taps, k)
        offsets = _eight(starts, k)
        # A level or an upright filter has a real factor, whose imaginary taps are 0.
        if max(max(weights), -min(weights)) < 1e-9:
            continue
        for x in range(np.uint64(len(out))):
            total = out[x]
            for j in range(8):
                total += weights[j] * values[offsets[j] + x]
            out[x] = total


@inline
def _eight(row: Array, k: int) -> tuple[Any, ...]:
    """row[k : k + 8] as a tuple, which stays in registers."""
    return (
        row[k],
        row[k + 1],
        row[k + 2],
        row[k + 3],
        row[k + 4],
        row[k + 5],
        row[k + 6],
        row[k + 7],
    )
