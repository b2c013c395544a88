"""What intervals over time and an alarm have in common, for whoever feeds them rows."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from catoni_cli.analysis.rows.group import Groups
from catoni_cli.analysis.rows.stretch import Stretch
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.model.alarms import Alarms
from catoni_cli.model.interval import Intervals
from catoni_cli.numerics.arrays import Array

Found = TypeVar("Found", Intervals, Alarms)


class Follower(Protocol[Found]):
    transform: Transform
    grouped: bool
    stopped: bool

    @property
    def missing_caveat(self) -> str: ...
    def take(self, stretch: Stretch, groups: Groups, every: int) -> Iterator[Found]: ...
    def check(
        self, further: Iterable[Stretch], groups: Groups, *, whole: bool
    ) -> None: ...
    def last(self) -> tuple[Found, Array] | None: ...
    def conclude(self, last: Found | None) -> Found: ...
