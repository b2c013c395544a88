"""The difference of two means, from matched values: their differences are one sample."""

from dataclasses import dataclass, replace

from catoni_cli.intervals.method import Ends, IntervalMethod, Method
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array


@dataclass(frozen=True)
class PairedDifference(Method[PairedSamples]):
    base: IntervalMethod

    def __post_init__(self) -> None:
        for name in ("method", "guaranteed"):
            object.__setattr__(self, name, getattr(self.base, name))

    @property
    def assumes(self) -> str:
        return self.base.assumes

    def checked_ends(self, data: PairedSamples, level: Level) -> Ends:
        ends = self.base.checked_ends(data.differences, level)
        return replace(ends, arms=data.middles)

    def workings_for(self, data: PairedSamples, level: Level) -> list[Working]:
        return self.base.workings_for(data.differences, level)

    def size_to_decide(
        self, data: PairedSamples, ends: Ends, gate: Gate, level: Level
    ) -> Array:
        return self.base.size_to_decide(data.differences, ends, gate, level)
