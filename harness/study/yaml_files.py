"""Reading YAML however an editor saved it. Names, descriptions and claims' words stay text."""

import re
from pathlib import Path
from typing import Any

import yaml

from harness.errors import UsageError
from harness.study.bounds import Allowance, check_whole_number, read_bytes, too_large

TEXT_KEYS = ("name", "description", "says", "section", "procedure", "source")
_TEXT_TAG = "tag:yaml.org,2002:str"
_LONGEST_NUMBER = 100  # In characters. Python takes long over thousands of digits.
# Pasted from a web page, where YAML would see no indent, or no space after a colon.
_NO_BREAK_SPACE = re.compile(rb"(?m)(^[ -]*|^[^\n:#]*:)\xc2\xa0")


class _Loader(yaml.SafeLoader):
    """Refuses what PyYAML would silently misread, such as a key written twice."""

    def __init__(self, data: bytes, path: Path) -> None:
        super().__init__(data)
        self.path, self.level = path, 0
        self.as_written = Allowance(str(path))

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.as_written.spend_one(None, self.level)
        self.level += 1
        node = super().compose_node(parent, index)
        self.level -= 1
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        # Before anything is built, since "<<" copies what its aliases name.
        _spend(Allowance(f"{self.path}, with its aliases,"), node, 0)
        return super().construct_document(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except UsageError:
            raise
        except ValueError, LookupError, AttributeError, OverflowError:
            kind = node.tag.rpartition(":")[2]
            raise _problem(f"this is not a valid {kind}", node) from None

    def construct_whole_number(self, node: yaml.ScalarNode) -> int:
        place = f"{self.path}, line {node.start_mark.line + 1}"
        if len(node.value) > _LONGEST_NUMBER:
            raise too_large(place)
        # YAML 1.1 reads 010 as 8, and 1:30 as 90.
        if ":" in node.value:
            raise _problem(f"write {node.value} as a number, a list or in quotes", node)
        is_decimal = node.value.lstrip("+-").isdecimal()
        number = int(node.value) if is_decimal else self.construct_yaml_int(node)
        check_whole_number(place, number)
        return number

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                continue
            if key.value in seen:
                raise _problem(f"'{key.value}' is set twice", key)
            seen.add(key.value)
            if key.value != "<<":  # A claim's id, such as 1.10, is text too.
                key.tag = _TEXT_TAG
            if key.value in TEXT_KEYS and isinstance(value, yaml.ScalarNode):
                value.tag = _TEXT_TAG
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        is_bare = isinstance(node, yaml.ScalarNode) and node.style is None
        if is_bare and node.value.startswith(tuple("“”‘’")):
            raise _problem("retype these curly quotes as straight ones", node)
        return super().construct_scalar(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)
# A config holds no dates, so 2024-05-01 is a name.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_scalar)
# YAML 1.1 wants 1.0e-3, but people write 1e-3.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"),
    "-+0123456789",
)


def _problem(words: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=words, problem_mark=node.start_mark)


def _spend(allowance: Allowance, node: yaml.Node, level: int) -> None:
    allowance.spend_one(node.value, level)
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            _spend(allowance, key, level + 1)
            _spend(allowance, value, level + 1)
    elif isinstance(node, yaml.SequenceNode):
        for each in node.value:
            _spend(allowance, each, level + 1)


def read_yaml(path: Path) -> Any:
    data = read_bytes(path)

    def line_at(position: int) -> str:
        number = data[:position].count(b"\n") + 1
        return f"{path}, line {number}"

    pasted = _NO_BREAK_SPACE.search(data)
    if pasted:
        raise UsageError(
            f"{line_at(pasted.end())}: retype the no-break spaces as plain ones."
        )
    try:
        return _Loader(data, path).get_single_data()
    except yaml.reader.ReaderError as error:
        raise UsageError(
            f"{line_at(error.position)}: this is not plain UTF-8 text. Save the file as UTF-8."
        ) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        raise UsageError(f"{path}, line {line}: {error.problem}.{hint}") from None
