"""How a saved strength map is prepared for matching, and how a signature states that."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from harness.core.parameters import Between
from harness.core.words import listed
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.edges.papers_suppression import PROTOCOLS, Protocol, suppressed_by
from harness.scores.declaration import Settled

Name = Literal["hed", "rcf", "dexined", "teed", "crisp"]
Radius = Annotated[int, Between(1, 100)]
Multiplier = Annotated[float, Between(1, 10)]

_FOR_THICK_MAPS = "hed"


@dataclass(frozen=True)
class Preparation:
    """The options of the benchmark that bear on it."""

    thin: bool
    nms: bool
    protocol: Name | None
    nms_radius: int | None
    nms_multiplier: float | None

    @staticmethod
    def of(options: Mapping[str, Any]) -> Preparation:
        names = "thin", "nms", "protocol", "nms_radius", "nms_multiplier"
        return Preparation(*(options[name] for name in names))

    def __post_init__(self) -> None:
        if self._is_asked_for and (self.protocol == "crisp" or not self.nms):
            off = "The protocol crisp" if self.nms else "--no-nms (nms=false)"
            raise UsageError(
                f"{off} suppresses nothing, so it takes no other protocol, radius or multiplier."
            )

    @property
    def _is_asked_for(self) -> bool:
        return bool(
            self.protocol in PROTOCOLS or self.nms_radius or self.nms_multiplier
        )

    @property
    def thins(self) -> bool:
        return self.thin and self.protocol != "crisp"

    def suppression(self, is_thick: bool) -> Protocol | None:
        """Unless one is asked for, a map that is thin already gets none."""
        is_wanted = is_thick and self.nms and self.protocol != "crisp"
        if not (is_wanted or self._is_asked_for):
            return None
        named = PROTOCOLS[self.protocol or _FOR_THICK_MAPS]
        return named._replace(
            radius=self.nms_radius or named.radius,
            multiplier=self.nms_multiplier or named.multiplier,
        )

    def prepared(self, strength: Array, is_thick: bool) -> Array:
        suppression = self.suppression(is_thick)
        return suppressed_by(suppression, strength) if suppression else strength

    def settings(self, any_is_thick: bool) -> dict[str, Any]:
        """What was done, for a signature."""
        suppression = self.suppression(any_is_thick)
        if suppression is None:
            return {"thin": self.thins, "nms": False}
        details = {
            f"nms_{name}": value for name, value in suppression._asdict().items()
        }
        return {"thin": self.thins, "nms": self.protocol or _FOR_THICK_MAPS} | details


def settle(options: Mapping[str, Any], is_thick: Mapping[str, bool] | None) -> Settled:
    preparation = Preparation.of(options)
    matching = {name: options[name] for name in ("thresholds", "tolerance")}
    if not options["thin_truth"]:
        matching["thin_truth"] = False
    if is_thick is None:
        if preparation.protocol or preparation.suppression(is_thick=False):
            raise UsageError(
                "A protocol is for saved maps. To suppress an operator's map as the papers "
                "do, put it in the grid: nms=hed."
            )
        return Settled(matching | {"thin": preparation.thin, "nms": preparation.nms})

    settings = matching | preparation.settings(any(is_thick.values()))
    suppressed = [name for name in is_thick if preparation.suppression(is_thick[name])]
    left = [name for name in is_thick if name not in suppressed]
    notes, warnings = [], []
    if suppressed:
        why = "" if preparation.suppression(is_thick=False) else ", which are thick,"
        notes.append(
            f"The edges of {listed(suppressed)}{why} get the papers' {settings['nms']} "
            "suppression. --protocol chooses another, and --no-nms none."
        )
    thin = [name for name in left if not is_thick[name]]
    if thin and preparation.suppression(is_thick=True):
        notes.append(
            f"The edges of {listed(thin)} are thin already, and are left alone."
        )
    thick = [name for name in left if is_thick[name]]
    if thick and preparation.protocol != "crisp":
        warnings.append(
            f"The edges of {listed(thick)} are thick, so --no-nms lowers their scores."
        )
    return Settled(settings, notes, warnings)
