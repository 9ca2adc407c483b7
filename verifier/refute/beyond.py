"""A few concrete runs past the scope, for a claim that is proved for all sizes.

That proof is of a statement that was traced on stand-ins. Where the statement is not the claim's, the two often agree
on small cases, and part only at a later step or a further letter.
"""

import random
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace

from verifier.core.unfolding import limited, limits
from verifier.errors import TooLarge
from verifier.language.cases import Case, SizeOf
from verifier.language.claim import Scope
from verifier.language.stores import Key, Shape
from verifier.refute.search import Run, Search
from verifier.refute.sparse import Sparse
from verifier.scalars.symbolic import Scalar
from verifier.tracing.tracer import Tracer

LONG = Scope(actions=2, observations=1, rewards=2, horizon=9, history=8)
LONGER = Scope(actions=1, observations=1, rewards=2, horizon=16, history=12)
WIDE = Scope(actions=3, observations=7, rewards=2, horizon=2, history=1, states=5)
MAX_ROWS, MAX_SITUATIONS, MAX_RUNS = 120, 300, 100
"""A run that needs more than these is given up."""


class _Largest(Case):
    """Takes the largest of each size, and any of the other options."""

    def pick(self, key: Hashable, options: int) -> int:
        if isinstance(key, SizeOf) and options and key not in self.picks:
            self.picks[key] = options - 1
            self.opened.append((key, options))
        return super().pick(key, options)


class _Few(Sparse):
    def _make(self, key: Key, shape: Shape) -> tuple[Scalar, ...]:
        if len(self.drawn) > MAX_ROWS:
            raise TooLarge("a run past the scope draws too many rows")
        return super()._make(key, shape)


def _scopes(own: Scope, any_alphabets: bool) -> Iterator[tuple[Scope, float]]:
    """Each with the share of its rows that have one outcome."""
    for scope, corners in (LONG, 0.6), (LONGER, 0.8):
        yield replace(scope, actions=min(scope.actions, own.actions), states=min(scope.states, own.states)), corners
    if any_alphabets:
        yield WIDE, 0


def beyond(body: Callable[..., object], options: Mapping[str, object], own: Scope, any_alphabets: bool) -> Run | None:
    """A failing run, shrunk, if one is met. Its alphabets are in the claim's `own` scope unless `any_alphabets`."""
    chance = random.Random(0)
    for scope, corners in _scopes(own, any_alphabets):
        search = Search(Tracer(body, options, scope))
        with limited(limits.get()._replace(situations=MAX_SITUATIONS, runs=MAX_RUNS)):
            run = search.evaluated(_Largest({}, chance), _Few({}, corners, chance))
            if run is not None and run.failed is not None:
                return search.shrink(run)
    return None
