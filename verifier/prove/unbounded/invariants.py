"""From a goal about values at some states, to one about all the states that those lead to.

The values of the goal move together: one step takes each to a value at a later state. Their arguments are generalised
until every step leads from an instance of a pattern to another. Parts that are equal and stay so share a variable.
Constructors that a definition tells apart are kept, with a pattern for each combination that is reached.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from verifier.prove.unbounded.algebra import Atom, Monomial, Poly, Tree, constant
from verifier.prove.unbounded.context import Context
from verifier.prove.unbounded.formulas import for_all
from verifier.prove.unbounded.matching import Binding, Matcher

MAX_PATTERNS, MAX_WIDENINGS = 64, 400
HISTORY_TAGS = ("empty", "then")
Successors = Callable[[Atom], list[Atom]]


class Pattern(NamedTuple):
    """`template`, with each of the variables `slots` standing for the value in `values` at the same place."""

    template: Poly
    slots: Monomial
    values: Monomial

    def gap(self, context: Context) -> Poly:
        """The goal that it stands for."""
        return context.forms.substitute(
            self.template, {x: v.poly for x, v in zip(self.slots, self.values, strict=True)}
        )


def calls(context: Context, poly: Poly, wanted: Callable[[Atom], bool], path: Monomial = ()) -> Iterator[Atom]:
    """The `wanted` atoms in `poly`. A variable of a sum is named by its domain and depth, so two polynomials agree."""
    for atom in poly.atoms:
        if wanted(atom):
            yield atom
        elif atom.op in ("sum", "sup"):
            x = context.table.variable(atom.bound[0].domain, path)
            yield from calls(context, context.table.opened(atom, x), wanted, (*path, x))
        elif atom.op in ("max", "ln", "/", "mean"):
            for arg in atom.args:
                yield from calls(context, arg, wanted, path)


def loosened(context: Context, gap: Poly, values: Sequence[Atom], kept: Sequence[Atom] = ()) -> dict[Atom, Poly]:
    """A variable for each letter, history or unknown state among the arguments of `values`, but for those `kept`."""
    inside = (x for value in values for arg in value.args for x in arg.deep())
    places = (x for x in inside if x.op == "app" and not x.args and x not in kept)
    return {
        x: context.table.fresh(x.domain).poly
        for x in dict.fromkeys(places)
        if "@" in x.label or x.domain[0] in ("set", "list", "history")
    }


class Closure:
    """The patterns that a goal leads to. `clock` is the variable that counts the steps taken, if one was needed."""

    def __init__(self, context: Context, successors: Successors, fixed: Monomial = ()) -> None:
        self._context, self._successors, self._fixed = context, successors, fixed
        self._patterns: dict[Hashable, Pattern] = {}
        self.clock: Atom | None = None
        facts = context.facts.values()
        self._domains = list(dict.fromkeys(d for f in facts for _, d in f.binders if d[0] in ("set", "history")))

    def close(self, gaps: Sequence[Poly], wanted: Callable[[Atom], bool]) -> list[Poly] | None:
        """Goals that have `gaps` among their instances, and that each step keeps among theirs."""
        context = self._context
        for gap in gaps:
            values = tuple(x for x in dict.fromkeys(calls(context, gap, wanted)) if x.free <= gap.free)
            slots = tuple(context.table.fresh("any") for _ in values)
            template = context.forms.substitute(gap, {v: x.poly for v, x in zip(values, slots, strict=True)}, True)
            self._patterns.setdefault(self._shape(values), Pattern(template, slots, values))
        waiting = list(self._patterns)
        for shape in waiting:
            pattern = self._patterns[shape]
            if len(waiting) > MAX_WIDENINGS or len(self._patterns) > MAX_PATTERNS:
                return None
            for later in self._together(pattern):
                source, later = self._parted(pattern, later)
                other = self._shape(later)
                known = self._patterns.get(other)
                wider = self._widened(known, later) if known else self._moved(source, later)
                if wider != known:
                    self._patterns[other] = wider
                    waiting += dict.fromkeys([other, shape])
                    if other == shape:
                        break
        return [pattern.gap(context) for pattern in self._patterns.values()]

    def _shape(self, values: Sequence[Atom]) -> Hashable:
        def shape(x: Poly, inside: bool) -> Hashable:
            if (made := x.made) and made.label not in HISTORY_TAGS:
                return made.label, *(shape(arg, True) for arg in made.args)
            return x.number if inside else None

        return tuple(
            (value.label, *(shape(x, i >= self._timeless(value)) for i, x in enumerate(value.args))) for value in values
        )

    def _timeless(self, value: Atom) -> int:
        """The place of the first argument that is not a time."""
        problem = self._context.problem
        if (discount := problem.definitions.get(value.label, {}).get("discount")) is None:
            return 0 if value.label in problem.endless else len(value.args)
        return 1 if "rate" in discount else 2 + bool(discount.get("ages"))

    def _together(self, pattern: Pattern) -> Iterator[Monomial]:
        """The values one step later. Each of the commonest goes with those others that share most with it."""
        options = [list(dict.fromkeys(self._successors(value))) or [value] for value in pattern.values]
        if not options:
            return
        parts = {x: frozenset(y for arg in x.args for y in arg.deep()) for later in options for x in later}
        self._context.problem.spend(8 * sum(map(len, parts.values())))  # each part is matched and rebuilt

        def nearest(lead: Atom, later: list[Atom]) -> Atom:
            return max(later, key=lambda x: (len(parts[x] & parts[lead]), -len(parts[x])))

        leads = max(options, key=len)
        if any(
            self._covers(value, later, pattern)
            for value, later in zip(pattern.values, options, strict=True)
            if later is leads
        ):
            return
        for lead in leads:
            yield tuple(lead if later is leads else nearest(lead, later) for later in options)

    def _parted(self, pattern: Pattern, later: Monomial) -> tuple[Pattern, Monomial]:
        """Without the values that have no step to go with the first's, as where it alone lives on: those are 0."""
        mine = frozenset().union(*(value.free for value in pattern.values))
        drawn = [value.free - mine for value in later]
        lead = next(
            (
                i
                for i, pair in enumerate(zip(pattern.values, later, strict=True))
                if self._shape(pair[:1]) != self._shape(pair[1:])
            ),
            None,
        )
        kept = [i for i in range(len(later)) if lead is None or drawn[i] <= drawn[lead]]
        if len(kept) == len(later) or any(pattern.values[i].label != later[i].label for i in kept):
            return pattern, later
        template = self._context.forms.substitute(
            pattern.template, {x: Poly() for i, x in enumerate(pattern.slots) if i not in kept}
        )
        slots, values, later = (tuple(part[i] for i in kept) for part in (pattern.slots, pattern.values, later))
        return Pattern(template, slots, values), later

    def _covers(self, value: Atom, later: list[Atom], pattern: Pattern) -> bool:
        """Whether `value` alone fixes the instance, and is at a history that the others are functions of."""
        others = [x for one in pattern.values if one != value for arg in one.args for x in arg.atoms]
        derived = any(x.op == "app" and x.free for x in others) or any(x.op == "mean" for x in pattern.template.deep())
        return derived and all(self._widened(Pattern(Poly(), (), (value,)), (x,)).values == (value,) for x in later)

    def _bind(self, old: Poly, new: Poly, binding: Binding, variables: Monomial) -> Binding:
        if (a := old.made) and (b := new.made) and (a.label, len(a.args)) == (b.label, len(b.args)):
            for x, y in zip(a.args, b.args, strict=True):
                binding = self._bind(x, y, binding, variables)
            return binding
        plain = all(x.op == "var" for x in old.atoms)
        return next(Matcher(self._context.forms, variables).poly(old, new, binding), binding) if plain else binding

    def _binding(self, pattern: Pattern, later: Monomial) -> Binding:
        binding: Binding = {}
        variables = tuple(x for value in pattern.values for x in value.free if x not in self._fixed)
        for value, other in zip(pattern.values, later, strict=True):
            for old, new in zip(value.args, other.args, strict=False):
                binding = self._bind(old, new, binding, variables)
        return binding

    def _moved(self, pattern: Pattern, later: Monomial) -> Pattern:
        """The same goal at the values `later`, which have another shape."""
        forms = self._context.forms
        template = forms.substitute(pattern.template, self._binding(pattern, later))
        free = sorted(frozenset().union(*(value.free for value in later)).difference(self._fixed))
        fresh = {x: self._context.table.fresh(x.domain).poly for x in free}
        values = tuple(forms.substitute(value.poly, fresh).atoms[0] for value in later)
        return Pattern(forms.substitute(template, fresh), pattern.slots, values)

    def _widened(self, pattern: Pattern, later: Monomial) -> Pattern:
        """The least generalisation of `pattern` that the values `later` fit."""
        forms, table, binding = self._context.forms, self._context.table, self._binding(pattern, later)
        holes: dict[Hashable, Poly] = {}
        replaced: dict[Atom, Poly] = {}

        def hole(key: Hashable, old: Poly, domain: Tree) -> Poly:
            if key not in holes:
                holes[key] = table.fresh(domain).poly
                if old.atom:
                    replaced.setdefault(old.atom, holes[key])
            return holes[key]

        def general(old: Poly, new: Poly) -> Poly:
            if old.free.difference(self._fixed) <= binding.keys() and forms.substitute(old, binding) == new:
                return old
            if (a := old.made) and (b := new.made) and (a.label, len(a.args)) == (b.label, len(b.args)):
                return forms.build("make", a.label, list(map(general, a.args, b.args)))
            if (step := (new - old).number) and step > 0 and forms.member(old, "nat"):
                start = constant(old.get((), 0))
                if forms.member(count := (old - start).scaled(1 / step), "nat"):
                    time = hole(count, count, "nat")
                    self.clock = self.clock if count else time.atom
                    return start + time.scaled(step)
            domains = (d for d in (*self._domains, "nat") if forms.member(old, d) and forms.member(new, d))
            return hole((old, new), old, next(domains, "any"))

        pairs = zip(pattern.values, later, strict=True)
        values = tuple(table.get("app", a.label, map(general, a.args, b.args), domain=a.domain) for a, b in pairs)
        kept = frozenset().union(*(value.free for value in values))
        gone = {old: new for old, new in replaced.items() if old not in kept}
        return Pattern(
            forms.substitute(pattern.template, gone, True) if gone else pattern.template, pattern.slots, values
        )


def backed_up(context: Context, value: Atom) -> list[Atom]:
    """The values with no horizon that one backup of `value` refers to."""
    _, member = context.problem.endless[value.label]
    row = ("mean", (("W", "any"),), member["next"], ("var", "W"))
    scope = {name: arg for (name, _), arg in zip(member["over"], value.args, strict=True)}
    later = context.forms.term(for_all(member.get("choose", ()), row, "sum"), scope)
    return list(calls(context, later, lambda atom: atom.op == "app" and atom.label in context.problem.endless))
