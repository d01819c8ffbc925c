"""Text, JSON and XML as people save them, and the names and sizes recorded in them."""

import json
import posixpath
import re
from pathlib import Path
from typing import Annotated, Any
from xml.etree import ElementTree

import msgspec

from harness.data.exports.figures import Size
from harness.errors import UsageError

Length = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]

NOT_UNICODE = "its text is not Unicode. Save it as UTF-8."
_MOST_MEGABYTES = 1000  # COCO's own largest file has half of that.
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")
_DAMAGED = "Export it again, or move it away if it is not an annotation."


def read_text(path: Path) -> str:
    try:
        return _decoded(_read_bytes(path))
    except UnicodeDecodeError:
        raise UsageError(NOT_UNICODE) from None


def read_start(path: Path) -> str:
    """Enough of a text to tell what it is."""
    with path.open("rb") as file:
        return _decoded(file.read(8192), errors="ignore")


def read_json(path: Path) -> Any:
    """The content. Bytes that are not Unicode become U+FFFD, and matter only in names."""
    text = _decoded(_read_bytes(path), errors="replace")
    try:
        return json.loads(text)
    except RecursionError:
        raise UsageError(f"its JSON is nested too deeply. {_DAMAGED}") from None
    except ValueError as error:
        raise UsageError(f"its JSON is cut or damaged ({error}). {_DAMAGED}") from None


def read_xml(path: Path) -> ElementTree.Element:
    data = _read_bytes(path)
    if b"<!ENTITY" in data.replace(b"\0", b""):  # UTF-16 pads ASCII with zeros.
        raise UsageError(
            f"it declares XML entities, which can expand without end. {_DAMAGED}"
        )
    try:
        # An editor that saves as Unicode leaves the declared encoding as it was.
        source: str | bytes = _decoded(data)
    except UnicodeDecodeError:
        source = data
    try:
        return ElementTree.fromstring(source)
    except ElementTree.ParseError as error:
        raise UsageError(f"its XML is cut or damaged ({error}). {_DAMAGED}") from None
    except LookupError, ValueError:
        raise UsageError(NOT_UNICODE) from None


def as_record[T](content: Any, record: type[T], tool: str) -> T:
    """The content with its fields checked. A number may be written as text."""
    try:
        return msgspec.convert(content, record, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UsageError(
            f"it is not as {tool} writes it ({error}). Export it again."
        ) from None


def recorded_name(path: str) -> str:
    """A photo's path from any system, with forward slashes and no extension."""
    return _EXTENSION.sub("", posixpath.normpath(path.replace("\\", "/")))


def recorded_size(height: int | None, width: int | None) -> Size | None:
    """Converters write 0 or nothing for a size that they do not know."""
    return (height, width) if height and width else None


def _read_bytes(path: Path) -> bytes:
    if path.stat().st_size > _MOST_MEGABYTES * 1e6:
        raise UsageError(
            f"it is past the limit of {_MOST_MEGABYTES} MB. Export it in several parts."
        )
    return path.read_bytes()


def _decoded(data: bytes, errors: str = "strict") -> str:
    """JSON's rule tells UTF-8, -16 and -32 apart in any text that starts in ASCII."""
    return data.decode(json.detect_encoding(data), errors)
