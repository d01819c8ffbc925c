"""Finding images that are copies of one another: flipped, rotated, resized or recoloured.

An image's signature is the sign of the Laplacian of its 32×32 thumbnail. It holds fine
detail only, so different images with one layout, such as centred cells, do not match.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from harness.core.arrays import FULL_SCALE
from harness.jit.types import Array

_SIDE = 32
_MAX_SAMPLES_PER_SIDE = 8 * _SIDE
_ROUNDING = 1e-5  # A smaller Laplacian is float32 rounding on a flat area.
_MIN_DETAIL_COUNT = 32  # A signature with fewer non-zero values identifies nothing.
# Recompressed or recoloured copies exceed this. Different images of one kind reach about 0.5.
_MIN_SIMILARITY = 0.7
_CANDIDATES_PER_IMAGE = 4
_BLOCK_SIZE = 512


def compute_signature(pixels: Array) -> bytes:
    """Return the signature of an (H, W, 3) image, as int8 values of −1, 0 or 1."""
    rows, columns = map(_sample_symmetrically, pixels.shape[:2])
    sampled = pixels.take(rows, axis=0).take(columns, axis=1).astype(np.float32)
    grey = (sampled[..., 0] + sampled[..., 1] + sampled[..., 2]) / FULL_SCALE[
        pixels.dtype
    ]
    # Unlike the box filter, this one is exactly symmetric under flips.
    thumbnail = Image.fromarray(grey).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    values = np.asarray(thumbnail)
    neighbours = (
        values[:-2, 1:-1] + values[2:, 1:-1] + values[1:-1, :-2] + values[1:-1, 2:]
    )
    laplacian = 4 * values[1:-1, 1:-1] - neighbours
    return (np.sign(laplacian) * (abs(laplacian) > _ROUNDING)).astype(np.int8).tobytes()


def find_duplicate_pairs(signatures: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Yield enough pairs of indices to connect all the copies of each image."""
    side = _SIDE - 2
    planes = np.frombuffer(b"".join(signatures), np.int8).reshape(-1, side, side)
    detail_counts = np.count_nonzero(planes, axis=(1, 2))
    indices = np.flatnonzero(detail_counts >= _MIN_DETAIL_COUNT)
    planes, norms = planes[indices], np.sqrt(detail_counts[indices])
    for first, second in _find_candidates(planes):
        products = [
            np.sum(planes[first] * variant, axis=(1, 2), dtype=np.int32)
            for variant in _apply_symmetries(planes[second])
        ]
        similarity = np.max(products, axis=0) / (norms[first] * norms[second])
        is_copy = similarity >= _MIN_SIMILARITY
        yield from zip(indices[first[is_copy]], indices[second[is_copy]], strict=True)


def _find_candidates(planes: Array) -> Iterator[tuple[Array, Array]]:
    """Pair each image with the most similar earlier ones, by a flip-invariant descriptor."""
    rows, columns = np.triu_indices(planes.shape[1] // 2)
    variants = [each[:, rows, columns] for each in _apply_symmetries(planes)]
    descriptors = np.sum(variants, axis=0, dtype=np.float32)
    descriptors /= np.maximum(np.linalg.norm(descriptors, axis=1, keepdims=True), 1)
    for start in range(1, len(planes), _BLOCK_SIZE):
        block = np.arange(start, min(start + _BLOCK_SIZE, len(planes)))
        similarity = descriptors[block] @ descriptors[: block[-1]].T
        similarity[np.arange(block[-1]) >= block[:, None]] = -np.inf
        for _ in range(_CANDIDATES_PER_IMAGE):
            nearest = similarity.argmax(axis=1)
            is_earlier = np.isfinite(similarity[block - start, nearest])
            yield block[is_earlier], nearest[is_earlier]
            similarity[block - start, nearest] = -np.inf


def _apply_symmetries(planes: Array) -> Iterator[Array]:
    """Yield the eight flips and quarter turns of each (n, side, side) plane."""
    for oriented in (planes, planes.transpose(0, 2, 1)):
        for turns in range(4):
            yield np.rot90(oriented, turns, axes=(1, 2))


def _sample_symmetrically(size: int) -> Array:
    """Return evenly spaced indices that select the same pixels of a flipped image."""
    if size <= _MAX_SAMPLES_PER_SIDE:
        return np.arange(size)
    half = (np.arange(_MAX_SAMPLES_PER_SIDE // 2) + 0.5) * size / _MAX_SAMPLES_PER_SIDE
    first_half = half.astype(int)
    return np.concatenate([first_half, size - 1 - first_half[::-1]])
