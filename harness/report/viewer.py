"""What the page's viewer needs: the stored pictures, and each photo's scores."""

from base64 import b64encode
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from harness.core.pictures import SIDE
from harness.results.examples import score_of_each_photo
from harness.results.layers import OVERLAY, RESULT
from harness.results.results import Results


class Pictures:
    """All that a page shows. One that several cells or families share is there once."""

    def __init__(self) -> None:
        self._places: dict[bytes, int] = {}

    def place_of(self, webp: bytes) -> int:
        return self._places.setdefault(webp, len(self._places))

    @property
    def encoded(self) -> list[str]:
        return [b64encode(each).decode() for each in self._places]


@dataclass(frozen=True)
class Viewer:
    name: str
    title: str
    caption: str
    data: dict[str, Any]
    scores: tuple[str, ...] = ()


class Portrait(NamedTuple):
    """The first cell on one photo."""

    webp: bytes
    caption: str


def portrait(results: Results, family: str) -> Portrait | None:
    if not results.names_winner(family):
        return None
    rows, cell = results.examples, results.best(family)["cell"]
    rows = rows[(rows["finds"] == family) & (rows["cell"] == cell)]
    for title in (OVERLAY, RESULT):
        for row in rows[rows["title"] == title].to_dict("records"):
            note = f": {row['note']}" if row["note"] else ""
            return Portrait(row["webp"], f"{cell} on the photo {row['image']}{note}")
    return None


def viewer(results: Results, family: str, pictures: Pictures) -> Viewer | None:
    rows = results.examples
    rows = rows[(rows["finds"] == family) & (rows["title"] != OVERLAY)]
    cells = [cell for cell in rows["cell"].unique() if cell]
    if not cells:
        return None
    photos = [
        {
            "name": image,
            "layers": [
                {
                    "cell": row["cell"],
                    "title": row["title"],
                    "note": row["note"],
                    "picture": pictures.place_of(row["webp"]),
                    "thresholds": list(map(float, row["thresholds"])),
                }
                for row in own.to_dict("records")
            ],
        }
        for image, own in rows.groupby("image", sort=False)
    ]
    data: dict[str, Any] = {"cells": cells, "photos": photos, "scores": None}
    scores: tuple[str, ...] = ()
    if results.names_winner(family) and len(results.images) > 1:
        score = score_of_each_photo(results, family)
        values = results.per_image(score).reindex(columns=cells).to_numpy(float)
        data["scores"] = {
            "name": score
            if score in results.trials
            else f"each photo's part in {score}",
            "sign": results.sign(score),
            "images": results.images,
            "values": np.round(values.T, 4).tolist(),
        }
        scores = (score,)
    which = (
        "all the"
        if len(photos) == len(results.images)
        else f"{len(photos)} of the {len(results.images):,}"
    )
    caption = (
        f"Any two of the leading cells, on {which} photos. A photo of over {SIDE:,} pixels a side "
        "is shrunk to that, and further if the page would pass 5 MB. Drag to pan. To zoom, "
        "double-click, pinch, or hold Ctrl and scroll."
    )
    return Viewer(f"{family}_viewer", "Look closer", caption, data, scores)
