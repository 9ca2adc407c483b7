"""What an author declares: a claim, where it comes from, and how far to check it. No verdict is set here."""

from __future__ import annotations

import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args, overload

from verifier.errors import InputError

if TYPE_CHECKING:
    from verifier.language.dags import Dag

Expectation = Literal["proved", "refuted"]
Fault = Literal["false result", "missing hypothesis", "slip", "reading"]


@dataclass(frozen=True)
class Scope:
    """The largest sizes that the bounded check covers. Every smaller size is covered too.

    `history` is the longest drawn history, by default the horizon. `states` is for drawn finite-state environments.
    """

    actions: int = 2
    observations: int = 2
    rewards: int = 3
    horizon: int = 3
    history: int | None = None
    states: int = 2

    def __post_init__(self) -> None:
        for name, size in dataclasses.asdict(self).items():
            least = {"rewards": 2, "history": 0}.get(name, 1)
            if (size is not None or name != "history") and (type(size) is not int or not least <= size <= MAX_SIZE):
                raise InputError(f"the scope's {name} must be a whole number from {least} to {MAX_SIZE}")

    def size(self, name: str) -> int:
        """The limit called `name`."""
        return self.horizon if name == "history" and self.history is None else getattr(self, name)

    def widened(self, sizes: Mapping[str, int]) -> Scope:
        """This scope, with each of `sizes` that is larger in place of its own."""
        if unknown := [name for name in sizes if name not in SIZES]:
            raise InputError(f"a scope has no {unknown[0]!r}; it has {', '.join(SIZES)}")
        return dataclasses.replace(self, **{name: size for name, size in sizes.items() if size > self.size(name)})

    def covers(self, other: Scope) -> bool:
        """Whether everything in `other` is in this scope."""
        return all(self.size(name) >= other.size(name) for name in SIZES)


MAX_SIZE = 10_000
SIZES = tuple(size.name for size in dataclasses.fields(Scope))


@dataclass(frozen=True)
class Paper:
    """A paper whose statements are checked.

    `preface` defines the terms that its claims use. `unclaimed` gives, for each item that has no claim, the reason.
    """

    title: str
    authors: str = ""
    preface: str = ""
    unclaimed: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.unclaimed, Mapping):
            raise InputError('a paper\'s unclaimed items are a dict, such as {"Definition 2": "It only fixes a name."}')
        texts = [self.title, self.authors, self.preface, *self.unclaimed, *self.unclaimed.values()]
        if not all(isinstance(text, str) for text in texts):
            raise InputError("a paper's title, authors, preface, unclaimed items and their reasons are text")

    def item(self, name: str, *, rests_on: Sequence[str] = ()) -> Source:
        """The item called `name`, such as "Theorem 7", and the items of this paper that its printed proof uses."""
        return Source(self, name, tuple(rests_on))


@dataclass(frozen=True)
class Source:
    """One item of a paper."""

    paper: Paper
    item: str
    rests_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plot:
    """Named series of exact (x, y) points, for the report."""

    caption: str
    x_label: str
    y_label: str
    series: Mapping[str, Sequence[tuple[Any, Any]]]
    logarithmic: bool = False


@dataclass(frozen=True, eq=False)
class Claim:
    """A body that draws objects from a world `w` and yields formulas about them. See `claim` for the rest."""

    body: Callable[..., Any]
    source: Source | None = None
    scope: Scope = field(default_factory=Scope)
    expect: Expectation = "proved"
    fails_if: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    fault: Fault | None = None
    repairs: Sequence[Claim] = ()
    unchecked: str = ""
    plot: Callable[[], Plot] | None = None
    needs: str = ""
    holds: str = ""
    dags: Callable[[], Sequence[Dag]] | None = None

    def __post_init__(self) -> None:
        if not inspect.isfunction(self.body):
            raise InputError("@claim goes on a function that takes the world w; its options are given by name")
        if self.expect not in get_args(Expectation):
            raise InputError('a claim expects "proved" or "refuted"')
        if self.fault not in (None, *get_args(Fault)):
            raise InputError(f"a fault is one of: {', '.join(get_args(Fault))}")
        if not all(isinstance(text, str) for text in (self.unchecked, self.needs, self.holds)):
            raise InputError("a claim's unchecked, needs and holds are text")
        if (self.fault == "missing hypothesis") != bool(self.needs):
            raise InputError('fault="missing hypothesis" and needs="the hypothesis, in words" go together')
        if not isinstance(self.scope, Scope) or not isinstance(self.source, Source | None):
            raise InputError("a claim's scope is a Scope(...), and its source a Paper(...).item(...)")
        for observer in _observers:
            observer(self)

    def leads_to(self) -> tuple[object, ...]:
        """What a body that uses this claim may run."""
        return (self.body,)

    @property
    def id(self) -> str:
        """`package.module.function`, without the top package of the claims that ship with exactrl."""
        module = sys.modules.get(self.body.__module__)
        prefix = getattr(module, "__claims__", self.body.__module__.removeprefix("theorems."))
        return f"{prefix}.{self.body.__name__}"


_observers: list[Callable[[Claim], None]] = []


@contextmanager
def observing(observer: Callable[[Claim], None]) -> Iterator[None]:
    """Tell `observer` of each claim that is made inside the block."""
    _observers.append(observer)
    try:
        yield
    finally:
        _observers.remove(observer)


@overload
def claim(body: Callable[..., object], /, **options: object) -> Claim: ...
@overload
def claim(**options: object) -> Callable[[Callable[..., Any]], Claim]: ...
def claim(body: Callable[..., object] | None = None, /, **options: Any) -> Any:
    """Make a function a claim. Whatever it draws from `w` is "for all", and every formula that it yields must hold.

    source: the paper's item. scope: how far the bounded check goes. expect: "proved" or "refuted"; any other verdict
    fails the gate. fails_if: near misses, each a label and keyword arguments for the body, that must be refuted.
    fault: what kind of fault a refutation shows. needs: the hypothesis, if one is missing. holds: where the refuted
    statement is true. repairs: the refuted claims that this one mends. unchecked: what the statement says that no
    finite computation settles. plot, dags: functions that give a `Plot`, and a list of `Dag`s, for the report.
    """
    return Claim(body, **options) if body is not None else lambda function: Claim(function, **options)
