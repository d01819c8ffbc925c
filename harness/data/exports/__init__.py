"""What labelling tools export, drawn as label maps: LabelMe, COCO, CVAT and YOLO."""

from harness.data.exports.exported import Drawn, Exported
from harness.data.exports.reader import EXPORT_SUFFIXES, read_exports

__all__ = ["EXPORT_SUFFIXES", "Drawn", "Exported", "read_exports"]
