"""The instances of known facts that bear on a monomial, and why a multiplier is not negative."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import groupby
from typing import NamedTuple

from verifier.prove.unbounded.algebra import Atom, Monomial, Poly, Tree, of, times, without
from verifier.prove.unbounded.context import Context, Fact, Proof, Tactic, term
from verifier.prove.unbounded.formulas import for_all, put

Use = tuple[str, tuple[Poly, ...]]
"""The name of a fact, and its arguments."""
MAX_BOUND_TERMS, SWAP_COST = 3, 1


class Sign(NamedTuple):
    """Something is the sum, `over` some variables, of a product of facts. They are all `strict`, or not."""

    over: Monomial = ()
    uses: tuple[Use, ...] = ()
    strict: bool = True

    def times(self, other: Sign) -> Sign:
        """The same for a product."""
        return Sign(self.over + other.over, self.uses + other.uses, self.strict and other.strict)


class Instances:
    """Looks facts up in `context`. `aside` proves premises, and signs that no fact gives."""

    def __init__(self, context: Context, aside: Tactic | None) -> None:
        self.context, self._aside = context, aside
        self._index: dict[Hashable, list[tuple[Fact, Monomial]]] = {}
        self._short: dict[Hashable, list[tuple[Fact, Monomial]]] = {}
        self._bounds: dict[Atom, list[tuple[Poly, Sign]]] = {}
        self._signs: dict[Atom, Sign | None] = {}
        for fact in context.facts.values():
            is_short = fact.op != "==" and not fact.premise and len(fact.pattern) <= MAX_BOUND_TERMS
            is_short = is_short and (
                len(fact.pattern) == 1 or not fact.binders or not any(x.bound for x in fact.pattern.atoms)
            )
            for key, monomial in fact.triggers:
                if is_short and len(monomial) == 1:
                    self._short.setdefault(key, []).append((fact, monomial))
                if len(fact.pattern) > 1 or fact.op == "==" or not fact.name.endswith(".sign"):
                    self._index.setdefault(key, []).append((fact, monomial))

    def _lookup(
        self, index: dict[Hashable, list[tuple[Fact, Monomial]]], monomial: Monomial, equations: bool = False
    ) -> list[tuple[Fact, tuple[Poly, ...]]]:
        keys = dict.fromkeys(
            [*(x.head for x in monomial), *(("member", x.domain) for x in monomial if x.domain[0] == "set")]
        )
        entries = [entry for key in keys for entry in index.get(key, ()) if not equations or entry[0].op == "=="]
        self.context.problem.spend(1 + len(entries))
        return list(
            dict.fromkeys((fact, args) for fact, pattern in entries for args in fact.matches(pattern, monomial))
        )

    def about(self, monomial: Monomial, equations: bool = False) -> list[tuple[Fact, tuple[Poly, ...]]]:
        """The instances, or those of `equations`, that may have a divisor of `monomial` among their monomials."""
        return self._lookup(self._index, monomial, equations)

    def bounds(self, atom: Atom) -> list[tuple[Poly, Sign]]:
        """The short inequalities that have `atom` as a term, strict ones first."""
        if atom not in self._bounds:
            found = sorted(self._lookup(self._short, (atom,)), key=lambda use: use[0].op != ">")
            signs = ((fact.instance(args), Sign((), ((fact.name, args),), fact.op == ">")) for fact, args in found)
            self._bounds[atom] = [(gap, sign) for gap, sign in signs if (atom,) in gap]
        return self._bounds[atom]

    def swaps(self, monomial: Monomial) -> Iterator[tuple[Fact, tuple[Poly, ...]]]:
        """The equations that let a sum in `monomial` change places with one just inside it.

        Sums move only towards the order in which their sets were drawn, so two that are equal meet there.
        """
        context, table = self.context, self.context.table
        sets = list(context.forms.theory.members)
        for outer in dict.fromkeys(atom for atom in monomial if atom.op == "sum"):
            (summand,) = table.opened(outer, x := table.variable(outer.bound[0].domain, outer.free))
            for inner in dict.fromkeys(atom for atom in summand if atom.op == "sum"):
                if sets.index(x.domain[1]) < sets.index(inner.bound[0].domain[1]):
                    continue
                variables = sorted(outer.free)
                if (key := ("instance", outer, inner)) not in context.notes:
                    y = table.variable(inner.bound[0].domain, [x, *variables])
                    body = table.quote(of(without(summand, (inner,)) or ()) * table.opened(inner, y))
                    one, other = (
                        ("sum", table.binders([a]), ("sum", table.binders([b]), body)) for a, b in ((x, y), (y, x))
                    )
                    over = table.binders(variables)
                    name = context.step(
                        "swap", "swap", for_all(over, ("==", one, other)), SWAP_COST, term=one, over=over
                    )
                    context.notes[key] = context.facts.pop(name)
                yield context.notes[key], tuple(x.poly for x in variables)

    def use(self, fact: Fact, args: tuple[Poly, ...]) -> Use | None:
        """How a sum cites an instance. One with a premise becomes a lemma first, if the premise can be shown."""
        if fact.premise is None:
            return fact.name, args
        context, table = self.context, self.context.table
        variables = sorted(frozenset().union(*(x.free for x in args)))
        binders, terms = table.binders(variables), list(map(table.quote, args))

        def discharge(inner: Context, goal: Tree) -> Proof | None:
            images = dict(zip((x for x, _ in binders), inner.fix(goal)[1], strict=True))
            name = inner.apply(fact.name, [put(x, images) for x in terms], self._aside)
            return inner.finish("sum", terms=[term("1", [name])]) if name else None

        if (key := ("instance", fact.name, args)) not in context.notes:
            if self._aside is None:
                return None
            context.notes[key] = None
            context.notes[key] = context.have(context.formula(fact.op, fact.instance(args), variables), discharge)
        return (name, tuple(x.poly for x in variables)) if (name := context.notes[key]) else None

    def sign(self, monomial: Monomial, thorough: bool = False) -> Sign | None:
        """Why `monomial` is not negative. If `thorough`, lemmas are tried for the factors that no fact is about."""
        whole = Sign()
        for atom, copies in groupby(monomial):
            count = len(list(copies))
            sign = self._sign(atom) or (self._proved_sign(atom) if thorough and count % 2 else None)
            if sign and (count == 1 or not sign.over):
                whole = whole.times(Sign(sign.over, sign.uses * count, sign.strict))
            elif count % 2 and not sign:
                return None
            else:
                whole = whole.times(Sign((), (("square", (atom.poly,)),) * (count // 2), False))
                whole = whole.times(sign) if sign and count % 2 else whole
        return whole

    def _sign(self, atom: Atom) -> Sign | None:
        if atom not in self._signs:
            self._signs[atom] = self._plain_sign(atom)
        return self._signs[atom]

    def _plain_sign(self, atom: Atom) -> Sign | None:
        fact = self.context.facts.get(f"{atom.label}.sign") if atom.op == "app" else None
        if fact and all(map(self.context.forms.member, atom.args, (domain for _, domain in fact.binders))):
            return Sign((), ((fact.name, atom.args),), fact.op == ">")
        if stated := next((sign for gap, sign in self.bounds(atom) if gap.atom == atom), None):
            return stated
        if atom < 0 or atom.domain == "nat":
            return Sign((), (("square" if atom < 0 else "natural", (atom.poly,)),), False)
        if atom.op == "sum":
            x = self.context.table.fresh(atom.bound[0].domain)
            (inside,) = self.context.table.opened(atom, x)
            return (sign := self.sign(inside)) and Sign((x,)).times(sign)
        return None

    def _proved_sign(self, atom: Atom) -> Sign | None:
        context, variables = self.context, sorted(atom.free)
        if self._aside is None or atom.op in ("var", "sum") or atom.label in context.problem.endless:
            return None
        if atom.op == "app" and not self.about((atom,)):
            return None
        if (key := ("sign", atom)) not in context.notes:
            context.notes[key] = None
            context.notes[key] = context.have(context.formula(">=", atom.poly, variables), self._aside, "sign", 0)
        name = context.notes[key]
        return Sign((), ((name, tuple(x.poly for x in variables)),), False) if name else None

    def levels(self, monomial: Monomial, path: tuple[tuple[Monomial, Atom], ...] = ()) -> Iterator[Level]:
        """`monomial`, and the summand of each sum in it, however deep."""
        yield Level(path, monomial)
        table = self.context.table
        for atom in dict.fromkeys(x for x in monomial if x.op == "sum"):
            x = table.variable(atom.bound[0].domain, [y for _, y in path])
            (inside,) = table.opened(atom, x)
            beside = without(monomial, (atom,)) or ()
            constants = tuple(y for y in beside if not y.free and not y.bound)  # a fact may have these as factors
            yield from self.levels(times(inside, constants), (*path, (without(beside, constants) or (), x)))


class Level(NamedTuple):
    """A summand, under a `path` of sums: for each, the factors beside it and its variable, the outermost first."""

    path: tuple[tuple[Monomial, Atom], ...]
    monomial: Monomial
