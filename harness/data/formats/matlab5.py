"""Measuring a MATLAB file of version 5 to 7 before SciPy loads it.

SciPy allocates whatever a header claims, and lists only the outermost shapes. So the
headers are walked here, as MathWorks' "MAT-File Format" lays them out.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from harness.data.formats.limits import Shape, check_count, check_shapes
from harness.errors import UsageError

_FILE_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
# The types of element that hold numbers or text.
_DATA_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_CELL, _STRUCT, _OBJECT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 5, 16, 17
_COMPLEX = 0x800
_BLOCK = 2**16
_PIECE = 2**20
_ROOM_UNMEASURED = 2**26
_DEEPEST = 16


class _Header(NamedTuple):
    kind: int
    is_complex: bool
    shape: Shape
    name: str


def check_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise UsageError(
            f"its cells or structs nest more than {_DEEPEST} deep, which no "
            "limits.megapixels allows. Save the map as a plain matrix."
        )


def measured(data: bytes, megapixels: float, names: tuple[str, ...]) -> BytesIO:
    """The file, with the first of `names` alone or else with every variable.

    It is within the limits, and no longer compressed, so SciPy need not inflate it again.
    """
    order = "<" if data[_FILE_HEADER - 2 : _FILE_HEADER] == b"IM" else ">"
    stored: dict[str, tuple[memoryview, bool]] = {}
    start, count = _FILE_HEADER, 0
    while start < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, start)
        is_compressed = kind == _COMPRESSED
        body = memoryview(data)[start + 8 * is_compressed : start + 8 + size]
        start, count = start + 8 + size, count + 1
        check_count(count, megapixels)
        if start > len(data):
            raise EOFError("it ends inside a variable")
        header = _Walk(body, is_compressed, order, megapixels, _Copy(room=0)).header()
        if header and header.name:  # MATLAB's own workspace has no name.
            stored[header.name] = body, is_compressed
    wanted = [name for name in names if name in stored][:1] or list(stored)

    def copy(room: float) -> _Copy:
        out = _Copy(room)
        out.add(data[:_FILE_HEADER])
        walks = (_Walk(*stored[name], order, megapixels, out) for name in wanted)
        check_shapes((shape for walk in walks for shape in walk.variable()), megapixels)
        out.seek(0)
        return out

    # A large file is measured to its end before it is given more memory.
    plain = copy(_ROOM_UNMEASURED)
    return plain if plain.is_whole else copy(math.inf)


class _Copy(BytesIO):
    """Keeps what is added for as long as it has room."""

    def __init__(self, room: float) -> None:
        super().__init__()
        self._room = room
        self.is_whole = True

    def add(self, content: bytes) -> None:
        self.is_whole &= self.tell() + len(content) <= self._room
        if self.is_whole:
            self.write(content)


class _Walk:
    """Copies one variable to `out`, and yields each shape before its values are read."""

    def __init__(
        self,
        body: memoryview,
        is_compressed: bool,
        order: str,
        megapixels: float,
        out: _Copy,
    ) -> None:
        self._rest = body
        self._inflater = zlib.decompressobj() if is_compressed else None
        self._order = order
        self._megapixels = megapixels
        self._out = out

    def variable(self) -> Iterator[Shape]:
        start = self._out.tell()
        yield from self._matrix(depth=0)
        size = self._out.tell() - start - 8
        if self._inflater:  # Reach the checksum.
            self._next(_BLOCK)
            if not self._inflater.eof and self._rest:
                raise ValueError("a variable is longer than its header says")
        # SciPy finds the next variable by this size, so it must be the one measured.
        if self._out.is_whole:
            struct.pack_into(f"{self._order}I", self._out.getbuffer(), start + 4, size)

    def header(self) -> _Header | None:
        """The next matrix's header, or None if it is empty."""
        kind, size = self._unpack("II")
        if kind != _MATRIX:
            raise ValueError("a matrix was expected")
        if size == 0:
            return None
        flags = self._unpack("IIII")[2]
        if flags & 0xFF == _OPAQUE:
            return _Header(_OPAQUE, False, (), "")
        sides = self._element()
        shape = struct.unpack(f"{self._order}{len(sides) // 4}I", sides)
        name = self._element().decode("latin1")
        return _Header(flags & 0xFF, bool(flags & _COMPLEX), shape, name)

    def _matrix(self, depth: int) -> Iterator[Shape]:
        check_depth(depth)
        header = self.header()
        yield header.shape if header else ()
        if header is None:
            return
        count = math.prod(header.shape)
        if header.kind in (_CELL, _STRUCT, _OBJECT, _FUNCTION, _OPAQUE):
            inner = self._inner_matrices(header.kind, count)
            check_count(max(inner, count), self._megapixels)
            for _ in range(inner):
                yield from self._matrix(depth + 1)
        else:
            if header.is_complex:  # SciPy would drop the imaginary part.
                raise UsageError("it holds complex numbers. Save the real map alone.")
            # A sparse matrix has its rows and columns before its values.
            for _ in range(3 if header.kind == _SPARSE else 1):
                self._element(most=8 * count + _PIECE)

    def _inner_matrices(self, kind: int, count: int) -> int:
        if kind == _CELL:
            return count
        names_of_its_class = {_OBJECT: 1, _OPAQUE: 3}.get(kind, 0)
        for _ in range(names_of_its_class):
            self._element()
        if kind in (_FUNCTION, _OPAQUE):
            return 1
        (name_length,) = struct.unpack(f"{self._order}I", self._element())
        return count * (len(self._element()) // max(name_length, 1))

    def _element(self, most: int = _PIECE) -> bytes:
        """Its first piece, which is the whole of a name or a shape."""
        (tag,) = self._unpack("I")
        kind, small_size = tag & 0xFFFF, tag >> 16
        if kind not in _DATA_TYPES:
            raise ValueError("numbers were expected")
        if small_size:  # Up to four bytes share the tag's eight.
            return self._read(4)[:small_size]
        (size,) = self._unpack("I")
        if size > most:
            raise ValueError("a matrix is longer than its shape says")
        content = self._read(min(size, _PIECE))
        for done in range(_PIECE, size, _PIECE):
            self._read(min(size - done, _PIECE))
        self._read(-size % 8)
        return content

    def _unpack(self, layout: str) -> tuple[int, ...]:
        layout = self._order + layout
        return struct.unpack(layout, self._read(struct.calcsize(layout)))

    def _read(self, size: int) -> bytes:
        content = self._next(size)
        if len(content) < size:
            raise EOFError("it ends inside a matrix")
        self._out.add(content)
        return content

    def _next(self, size: int) -> bytes:
        if self._inflater is None:
            content, self._rest = self._rest[:size], self._rest[size:]
            return bytes(content)
        # In blocks, since zlib copies all the input that it has not used yet.
        pieces = []
        while size and not self._inflater.eof:
            block = self._rest[:_BLOCK]
            piece = self._inflater.decompress(block, size)
            self._rest = self._rest[len(block) - len(self._inflater.unconsumed_tail) :]
            if not piece and not block:
                break
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)
