"""The bounds on optimal values over hidden states that may help a goal. None needs the belief in closed form."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeVar

from verifier.prove.unbounded import cases, ceilings, maxima, optima
from verifier.prove.unbounded.algebra import Atom, Poly
from verifier.prove.unbounded.context import Context, Tactic
from verifier.prove.unbounded.floors import Floor
from verifier.prove.unbounded.optima import Optimum, Unproved

T = TypeVar("T")


def _entry(context: Context, atom: Atom) -> dict[str, object]:
    return context.problem.definitions.get(atom.label, {}) if atom.op == "app" else {}


def _optima(context: Context, gap: Poly, aside: Tactic) -> Iterator[tuple[Atom, Optimum, bool]]:
    """Each V* or Q* over hidden states in `gap`, and whether it counts for the goal."""
    for atom in gap.atoms:
        is_new = "belief" in _entry(context, atom) and not atom.free and ("tried", atom) not in context.notes
        if is_new and (optimum := optima.optimum_in(context, atom, aside)):
            yield atom, optimum, not maxima.counts_against(gap, atom)


def _rivals(context: Context, gap: Poly, best: Atom) -> list[Atom]:
    """The values of policies, in the goal or in the facts, that `best` is the optimum of."""
    polys = gap, *(fact.pattern for fact in context.facts.values() if not fact.binders)
    mine, found = _entry(context, best), {}
    for atom in (x for poly in polys for x in poly.deep()):
        theirs = _entry(context, atom)
        if theirs.get("policy") and all(theirs[key] == mine[key] for key in ("is", "machine", "discount")):
            place = atom.args[-2:] if "value" in theirs else atom.args[-1:]
            if atom.args[0] == best.args[0] and not any(x.free for x in place) and place[1:] in ((), best.args[-1:]):
                found[atom.label, place] = atom
    return list(found.values())


def _once(context: Context, key: tuple[Hashable, ...], lemma: Callable[[], T]) -> T:
    """A lemma that is proved the first time that it is needed."""
    if key not in context.notes:
        context.notes[key] = None
        context.notes[key] = lemma()
    if context.notes[key] is None:
        raise Unproved
    return context.notes[key]


def may_help(context: Context, gap: Poly, aside: Tactic) -> bool:
    """Whether `gap` is about one machine, and each optimal value in it has a bound on the side that the goal needs."""
    if len({_entry(context, atom).get("machine") for atom in gap.atoms} - {None}) > 1:
        return False
    has_bound = [
        bool(_rivals(context, gap, best) if helps else ceilings.remaining_of(context, optimum))
        for best, optimum, helps in _optima(context, gap, aside)
    ]
    return bool(has_bound) and all(has_bound)


def learn(context: Context, gap: Poly, aside: Tactic) -> bool:
    """Learn those bounds, and say whether there were any."""
    learnt = False
    for best, optimum, helps in sorted(_optima(context, gap, aside), key=lambda found: found[2]):
        context.notes["tried", best], key = None, (optimum.name, optimum.domain)
        with suppress(Unproved):
            for rival in _rivals(context, gap, best) if helps else ():
                name = str(_entry(context, rival).get("value", rival.label))
                _once(context, ("floor", *key, name), partial(Floor, context, optimum, name)).learn(
                    context, best, rival
                )
                learnt = True
            if not helps and (remaining := ceilings.remaining_of(context, optimum)):
                ceiling = _once(context, ("ceiling", *key), partial(ceilings.Ceiling, context, optimum, remaining))
                cases.settle(context, ceiling.learn(context, best), aside)
                learnt = True
    return learnt
