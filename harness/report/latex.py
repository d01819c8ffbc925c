"""A table that fits one page of a plain article, with no package but booktabs."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from math import ceil

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "×": r"$\times$",
    "−": "$-$",
    "→": r"$\rightarrow$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "…": r"\ldots{}",
} | {c: "\\" + c for c in "&%$#_{}"}
_AS_THEY_ARE = "ßøØæÆœŒłŁ–—‘’“”°±"
_ACCENTS = (
    "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"  # Those that pdfLaTeX sets.
)

# In points, for the article class at \footnotesize.
_LINE_WIDTH, _GAP, _LETTER, _DIGIT = 345, 8, 4.7, 4.3
_MOST_LINES = 46
_NARROWEST_TEXT = 100  # Of a column whose lines may break.
_LONGEST_WORD = 14
_LONGEST_TEXT = 400


def tabular(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    numeric: Sequence[bool],
    pinned: int,
) -> str:
    """The last columns and rows give way if they must, but not the `pinned` last rows."""
    first_rows = [
        *rows[: len(rows) - pinned][:_MOST_LINES],
        *rows[len(rows) - pinned :],
    ]
    shown = [[_brief(text) for text in row] for row in first_rows]
    widths = _widths(header, shown, numeric)
    count = len(widths)
    heights = [_lines(row, widths) for row in shown]
    while (
        len(shown) > pinned + 1 and sum(heights) + _lines(header, widths) > _MOST_LINES
    ):
        del shown[-pinned - 1], heights[-pinned - 1]

    def line(row: Sequence[str]) -> str:
        texts = [
            (r"\raggedleft " if is_numeric else r"\raggedright ") + _escaped(text)
            for text, is_numeric in zip(row[:count], numeric, strict=False)
        ]
        return " & ".join(texts) + r" \tabularnewline"

    body = list(map(line, shown))
    if len(shown) < len(rows):
        more = f"and {len(rows) - len(shown):,} more"
        rest = rf"\multicolumn{{{count}}}{{@{{}}l}}{{{more}}} \tabularnewline"
        body.insert(len(body) - pinned, rest)
    columns = "".join(rf"p{{{width:.0f}pt}}" for width in widths)
    lines = [r"% Needs \usepackage{booktabs}. It fits a text width of 345pt."]
    if count < len(header) or len(shown) < len(rows):
        lines.append("% It is cut to fit a page. The Markdown file beside it is whole.")
    lines += [
        rf"\noindent{{\footnotesize\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}%",
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        r"\toprule",
        line(header),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    return "\n".join(lines) + "\n"


def _brief(text: str) -> str:
    plain = "".join(map(_settable, unicodedata.normalize("NFC", text)))
    return plain if len(plain) <= _LONGEST_TEXT else plain[:_LONGEST_TEXT] + "…"


def _settable(character: str) -> str:
    """A character that pdfLaTeX has no font for is given by its number."""
    base, *accents = list(unicodedata.normalize("NFD", character))
    is_latin = base.isascii() and base.isprintable() and set(accents) <= set(_ACCENTS)
    is_known = character in _ESCAPES or character in _AS_THEY_ARE or _greek(character)
    return (
        character
        if (is_latin and len(accents) < 2) or is_known
        else f"U+{ord(character):04X} "
    )


def _greek(character: str) -> str:
    named = re.fullmatch(r"GREEK SMALL LETTER (\w+)", unicodedata.name(character, ""))
    if not named or named[1] == "OMICRON":
        return ""
    return "$\\" + named[1].lower().replace("lamda", "lambda") + "$"


def _escaped(text: str) -> str:
    """A long word, such as a path, may break anywhere."""
    words = []
    for word in _brief(text).split():
        marks = [_ESCAPES.get(each) or _greek(each) or each for each in word]
        joint = r"\allowbreak{}" if len(word) > _LONGEST_WORD else ""
        words.append(joint.join(marks))
    return re.sub(r"(?<![\w}])-(?=\d)", "$-$", " ".join(words)).replace("--", "-{}-")


def _width_of(text: str) -> float:
    """A little more than it will take."""
    wide = sum(each.isupper() or each in "mw%=+&@#<>×→" for each in text)
    digits = sum(each in "0123456789.,- " for each in text)
    return digits * _DIGIT + (len(text) - digits + 0.9 * wide) * _LETTER


def _widths(
    header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]
) -> list[float]:
    """Of the first columns, as many as fit. What is left over goes to those that break."""
    least: list[float] = []
    most: list[float] = []
    for column, name in enumerate(map(_brief, header)):
        texts = [name, *(row[column] for row in rows)]
        words = [word[:_LONGEST_WORD] for text in texts for word in text.split()]
        whole = max(map(_width_of, texts[numeric[column] :]), default=0)
        unbroken = max(map(_width_of, words), default=0)
        needed = max(unbroken, min(whole, _NARROWEST_TEXT))
        if least and sum(least) + needed + _GAP * len(least) > _LINE_WIDTH - len(least):
            break
        least.append(needed)
        most.append(max(whole, needed))
    spare = _LINE_WIDTH - len(least) - _GAP * (len(least) - 1) - sum(least)
    share = min(spare / (sum(most) - sum(least) or 1), 1)
    return [
        ceil(low + share * (high - low)) for low, high in zip(least, most, strict=True)
    ]


def _lines(row: Sequence[str], widths: Sequence[float]) -> int:
    def lines_of(text: str, width: float) -> int:
        if _width_of(text) <= width:
            return 1
        return len(
            textwrap.wrap(text, max(int(len(text) * width / _width_of(text)), 1))
        )

    # Columns that do not fit on the page have no width.
    return max(map(lines_of, row, widths, strict=False))
