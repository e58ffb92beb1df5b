"""The ways of comparing two paths or sequences. Each is a frozen, picklable value."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, MISSING, dataclass, fields, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from pathkin import _core
from pathkin._arrays import as_floats
from pathkin._costs import USUAL_COST, CostTable

type MeasureLike = "Measure | str"

MEASURES: dict[str, type[Measure]] = {}


@dataclass(frozen=True)
class Measure:
    """The base class of every measure. A measure is a frozen value, which can be pickled.

    Where a measure states its time, the two paths have n and m points. Distances are in the unit of
    the coordinates, or in metres for geographic paths, unless the measure says otherwise.
    """

    _name: ClassVar[str] = ""

    def __init_subclass__(cls, name: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if name:
            cls._name, MEASURES[name] = name, cls

    def __post_init__(self) -> None:
        self._native  # noqa: B018 - building it checks the options

    @cached_property
    def _native(self) -> _core.Measure:
        return _core.Measure(self._name, self.__getstate__())

    def _finite_for(self, items: _core.Items) -> _core.Measure:
        """The form for clustering, under which no two of `items` are infinitely far apart."""
        return self._native

    @classmethod
    def _from_numbers(cls, numbers: list[float] | None) -> Measure:
        """The metric whose name in a saved tree has these numbers."""
        return cls(*() if numbers is None else (numbers,))

    @property
    def _tokens(self) -> tuple[Hashable, ...]:
        """The tokens that it knows by their numbers, which must therefore be numbered first."""
        return ()

    def _with_tokens(self, alphabet: Sequence[Hashable]) -> Measure:
        """`_from_numbers` knows no tokens, so they come from the tree's alphabet."""
        return self

    @property
    def is_metric(self) -> bool:
        """Whether the triangle inequality holds with these options."""
        return self._native.is_metric

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class Euclidean(Measure, name="euclidean"):
    """The root of the summed squared distances between first points, second points, and so on.

    The paths must have the same number of points, which `resample` gives them. It is a metric, and
    takes O(n) time.
    """


@dataclass(frozen=True)
class Edit(Measure, name="edit"):
    """The cheapest way to turn one string, or sequence of hashable tokens, into another.

    With the default costs it is Levenshtein's distance, and takes O(n m / 64) time. Otherwise it
    takes O(n m). It is a metric, unless it has a window or its table breaks the triangle
    inequality.

    Args:
        insert: The cost of adding or dropping a token.
        substitute: The cost of replacing one, or a table of such costs: `{(a, b): cost}`,
            `{a: {b: cost}}`, a pandas frame, or a square array for the tokens 0, 1, 2 and so on. A
            pair costs the same both ways, and 1 if the table leaves it out.
        window: As in `DTW`.
    """

    insert: float = 1
    substitute: Any = 1
    _: KW_ONLY
    window: int | None = None

    def __post_init__(self) -> None:
        if hasattr(self.substitute, "__len__") and not isinstance(self.substitute, str):
            object.__setattr__(self, "substitute", CostTable.of(self.substitute))
        super().__post_init__()

    @cached_property
    def _native(self) -> _core.Measure:
        options = self.__getstate__()
        if isinstance(self.substitute, CostTable):
            options |= {"substitute": USUAL_COST, "table": self.substitute.costs}
        return _core.Measure(self._name, options)

    @property
    def _tokens(self) -> tuple[Hashable, ...]:
        return self.substitute.tokens if isinstance(self.substitute, CostTable) else ()

    @classmethod
    def _from_numbers(cls, numbers: list[float] | None) -> Measure:
        insert, substitute, *costs = numbers or [1, 1]
        table = CostTable(tuple(range(math.isqrt(len(costs)))), tuple(costs))
        return cls(insert, table if costs else substitute)

    def _with_tokens(self, alphabet: Sequence[Hashable]) -> Measure:
        if not self._tokens:
            return self
        tokens = tuple(alphabet[: len(self._tokens)])
        return replace(self, substitute=replace(self.substitute, tokens=tokens))


@dataclass(frozen=True)
class DiscreteFrechet(Measure, name="discrete_frechet"):
    """The shortest leash with which both paths can be walked point by point.

    It is a metric, and takes O(n m) time.
    """


@dataclass(frozen=True)
class Frechet(Measure, name="frechet"):
    """The shortest leash with which both paths can be walked along their segments.

    It is a metric, and is exact to a relative 1e-9. It takes O(n m) time for each of at most about
    50 sweeps, though most pairs need none.
    """


@dataclass(frozen=True)
class Hausdorff(Measure, name="hausdorff"):
    """The farthest that a point of either path is from the other path's line.

    It ignores direction, and is not a metric. It takes O(n m) time at worst, and often about
    O(n + m).
    """


@dataclass(frozen=True)
class SSPD(Measure, name="sspd"):
    """The mean distance from one path's points to the other's line, averaged with the reverse.

    This is the symmetrized segment-path distance. It ignores direction, is not a metric, and takes
    O(n m) time.
    """


@dataclass(frozen=True)
class Synchronous(Measure, name="synchronous"):
    """The mean distance between two movers over the clock time that their paths share.

    The distance is infinite if they share no time. Each mover goes straight from fix to fix, and
    the paths must have times. It is not a metric, and takes O(n + m) time.
    """

    def _finite_for(self, items: _core.Items) -> _core.Measure:
        return _core.Measure(self._name, {"finite_for": items})


@dataclass(frozen=True, kw_only=True)
class DTW(Measure, name="dtw"):
    """Dynamic time warping: the least total cost of walking both paths, where either may wait.

    It is not a metric, and takes O(n m) time.

    Args:
        window: A number of points. Two points are paired only if their positions in their paths
            differ by at most this, plus the difference in length on the longer path's side. By
            default any two may be paired.
        cost: Whether a pair of points costs their distance or its square. No root is taken of a sum
            of squares.
        normalize: Whether the total is divided by n + m.
    """

    window: int | None = None
    cost: Literal["distance", "squared"] = "distance"
    normalize: bool = False


@dataclass(frozen=True)
class LCSS(Measure, name="lcss"):
    """One minus the share of the shorter path that is in the longest common subsequence.

    The distance is from 0 to 1, and has no unit. `LCSS(0)` also compares strings and tokens. It is
    not a metric, and takes O(n m) time.

    Args:
        eps: Two points match if they are this far apart, or nearer. It is in the unit of the
            coordinates, or in metres for geographic paths.
        window: As in `DTW`.
        match: With "ball", `eps` bounds the distance between two points. With "axis", which is for
            planar paths only, it bounds their difference along every axis.
    """

    eps: float
    _: KW_ONLY
    window: int | None = None
    match: Literal["ball", "axis"] = "ball"


@dataclass(frozen=True)
class EDR(Measure, name="edr"):
    """Edit distance on real sequences: how many points must be added, dropped or moved.

    It is not a metric, and takes O(n m) time.

    Args:
        eps, match: As in `LCSS`.
        window: As in `DTW`.
        normalize: Whether the count is divided by max(n, m).
    """

    eps: float
    _: KW_ONLY
    window: int | None = None
    match: Literal["ball", "axis"] = "ball"
    normalize: bool = False


@dataclass(frozen=True)
class ERP(Measure, name="erp"):
    """Edit distance with real penalty: a skipped point costs its distance from the gap.

    It is a metric if there is no window, and takes O(n m) time.

    Args:
        gap: A point of shape `(d,)` in the paths' space, which is usually `T.centroid`.
        window: As in `DTW`.
    """

    gap: ArrayLike
    _: KW_ONLY
    window: int | None = None

    def __post_init__(self) -> None:
        gap = np.atleast_1d(as_floats(self.gap, "gap"))
        if gap.ndim != 1:
            raise ValueError(f"gap must be one point, not an array of shape {gap.shape}")
        object.__setattr__(self, "gap", tuple(gap.tolist()))
        super().__post_init__()


@dataclass(frozen=True)
class TWED(Measure, name="twed"):
    """Time warp edit distance (Marteau, 2009), which reads the times of the points.

    A pair of points costs how far apart they are in space and time, and the same for the two before
    them. A skipped point costs how far it is from the one before, and a penalty. It is a metric,
    and takes O(n m) time.

    Args:
        stiffness: The distance that a unit of time is worth, such as metres a second.
        penalty: The extra cost of each skipped point, as a distance.
        from_start: Whether each path's times count from its first point, so that trips on different
            days can be alike.
    """

    stiffness: float
    penalty: float
    _: KW_ONLY
    from_start: bool = False

    @classmethod
    def _from_numbers(cls, numbers: list[float] | None) -> Measure:
        stiffness, penalty, from_start = numbers or []
        return cls(stiffness, penalty, from_start=bool(from_start))


def as_measure(measure: MeasureLike) -> Measure:
    """A measure, from itself or from the name of one that has no required option."""
    if isinstance(measure, Measure):
        return measure
    if isinstance(measure, str):
        return _named(measure)
    raise TypeError(f'measure must be a name or a value, as "dtw" or pk.DTW(), not {measure!r}')


@cache
def _named(name: str) -> Measure:
    kind = MEASURES.get(name.lower())
    if kind is None:
        raise ValueError(f"unknown measure {name!r}: choose from {', '.join(MEASURES)}")
    if needed := [field.name for field in fields(kind) if field.default is MISSING]:
        call = f"pk.{kind.__name__}({', '.join(needed)})"
        raise ValueError(f"no {' or '.join(needed)} suits all units, so pass {call}")
    return kind()
