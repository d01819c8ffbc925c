"""Writing a file so that a full disk or an interruption leaves its previous content intact."""

from pathlib import Path
from shutil import copymode
from uuid import uuid4


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to a temporary file beside `path`, and then rename it."""
    if path.exists() and not path.is_file():  # A device, such as /dev/stdout.
        path.write_bytes(content)
        return
    target = path.resolve()  # A symbolic link keeps pointing at the file.
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid4().hex}.tmp")
    try:
        temporary.write_bytes(content)
        if target.exists():
            copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
