"""Inequalities among any number of values on a history graph, by a lower bound that is built from the last step back.

The values at one history are opened together. A maximum that lowers the bound is split into its options, and one that
raises it is replaced by the option that meets the other side. The rows of that history then go to their worst vertex.
Each step only lowers the expression, at every point, so nothing has to be checked afterwards.
"""

from collections.abc import Callable, Sequence
from functools import cache

from verifier.decide import logic
from verifier.decide.logic import Fact, Open
from verifier.decide.signs import Signs
from verifier.decide.sparse import Expander, Monomial, Polynomial, Row, add, atoms_of, scaled, without
from verifier.errors import TooLarge
from verifier.scalars.symbolic import ONE, ZERO, Scalar, Variable, cone, is_number

BUDGET, MAX_DEPTH = 1_500_000, 60


class _NoFloor(Exception):
    """A weight has no known sign, or two values are multiplied."""


def _is_drawn(x: Scalar) -> bool:
    return isinstance(x, Variable) and not x.args


class Floors:
    """Bounds one expression from below. `lemma` proves a fact that has no cut points."""

    def __init__(self, lemma: Callable[[Fact], bool], signs: Signs) -> None:
        self._lemma, self._expand = lemma, Expander(signs, BUDGET, through_cuts=False)
        self._floors: dict[frozenset[tuple[Monomial, Scalar]], Polynomial] = {}
        self._own_rows = cache(self._read_rows)

    def prove(self, relation: str, high: Scalar, low: Scalar, assumed: Fact) -> bool:
        """Whether `high relation low` was shown under `assumed`, for ">=" or ">"."""
        expand = self._expand
        try:
            for known in logic.conjuncts(assumed):
                if isinstance(known, Open) and known.op in (">=", ">") and all(map(_is_drawn, known.args)):
                    expand.raise_to(*known.args)
            gap = expand(high - low)
            if not any(node.op == "cut" for node in expand.nodes.values()):
                return False
            floors = [expand.cleared(floor) for floor in self._cases(gap, (), 0)]
        except (TooLarge, _NoFloor):
            return False
        plain = not any(atom in expand.options or self._is_cut(atom) for atom in atoms_of(*floors))
        return plain and all(self._lemma(logic.compare(relation, expand.scalar(floor), ZERO)) for floor in floors)

    def _is_cut(self, atom: int) -> bool:
        return self._expand.nodes[atom].op == "cut"

    def _read_rows(self, cut: int) -> list[Row]:
        """The rows of the cut point's own history, the deepest first. Its weights may hold those of earlier ones."""
        local = cone(self._expand.nodes[cut].args, lambda x: () if x.op in ("cut", "variable") else x.args)
        levels: dict[int, int] = {}  # for a sum, the least depth that any of its terms reaches
        for node in local:
            parts = [level for x in node.args if not is_number(x) and (level := levels.get(x.serial))]
            reached = (max if node.op == "*" else min)(parts, default=0) if node.op != "cut" else 0
            levels[node.serial] = node.depth * bool(node.row) if isinstance(node, Variable) else reached
        least = max(1, levels[local[-1].serial] - 1)
        rows = {x.row[0].serial: x.row for x in local if isinstance(x, Variable) and x.row and x.depth >= least}
        return sorted(rows.values(), key=lambda row: -row[0].depth)

    def _cases(self, gap: Polynomial, rows: Sequence[Row], depth: int) -> list[Polynomial]:
        """Polynomials with no cut point, of which at each point one is at most `gap`. `rows` are this history's."""
        expand = self._expand
        expand.spend(len(gap))
        maxima = [atom for atom in atoms_of(gap) if atom in expand.options]
        for atom in reversed(maxima):
            if lowering := self._weights(gap, atom, -1):
                options = expand.options[atom]
                return [x for p in options for x in self._cases(self._put(gap, atom, lowering, p), rows, depth)]
        if maxima:
            inside = set(atoms_of(*(option for atom in maxima for option in expand.options[atom])))
            for row in reversed(rows):  # a policy's row: the option to take depends on its action
                apart = row[0].depth < rows[0][0].depth and inside.isdisjoint(x.serial for x in row)
                if apart and len(vertices := self._at_vertices(gap, row)) > 1:
                    return [x for vertex in vertices for x in self._cases(vertex, rows, depth)]
            outside = set(atoms_of(gap))
            option = max(expand.options[maxima[-1]], key=lambda p: len(outside.intersection(atoms_of(p))))
            return self._cases(self._put(gap, maxima[-1], self._weights(gap, maxima[-1], 1), option), rows, depth)
        return [self._without_cuts(gap, depth)]

    def _weights(self, gap: Polynomial, atom: int, sign: int) -> Polynomial:
        """The part of the coefficient of `atom` that has this sign."""
        weights = {rest: c for monomial, c in gap.items() if (rest := without(monomial, (atom,))) is not None}
        if not all(self._expand.sign(rest) and atom not in rest for rest in weights):
            raise _NoFloor
        return {rest: c for rest, c in weights.items() if c * sign > 0}

    def _put(self, gap: Polynomial, atom: int, weights: Polynomial, option: Polynomial) -> Polynomial:
        return add([gap, scaled(weights, (atom,), -ONE), self._expand.times(weights, option)])

    def _without_cuts(self, gap: Polynomial, depth: int) -> Polynomial:
        """`gap`, with a floor in place of each group of cut points that share a history."""
        if depth > MAX_DEPTH:
            raise TooLarge("the history graph is too deep")
        plain: Polynomial = {}
        terms: dict[int, Polynomial] = {}
        for monomial, c in gap.items():
            cuts = list(filter(self._is_cut, monomial))
            if len(cuts) > 1:
                raise _NoFloor
            (terms.setdefault(cuts[0], {}) if cuts else plain)[monomial] = c
        groups: list[tuple[set[int], list[int]]] = []
        for cut in terms:
            rows, cuts = {row[0].serial for row in self._own_rows(cut)}, [cut]
            for other in [group for group in groups if not rows.isdisjoint(group[0])]:
                groups.remove(other)
                rows, cuts = rows | other[0], other[1] + cuts
            groups.append((rows, cuts))
        return add([plain, *(self._floor(add(map(terms.__getitem__, cuts)), cuts, depth) for _, cuts in groups)])

    def _floor(self, group: Polynomial, cuts: list[int], depth: int) -> Polynomial:
        expand, common = self._expand, ()
        for atom in next(iter(group)):
            factor: Monomial = (*common, atom)
            if atom not in cuts and expand.sign((atom,)) and all(without(m, factor) is not None for m in group):
                common = factor  # type: ignore[assignment]
        group = {without(monomial, common) or (): c for monomial, c in group.items()}
        if (key := frozenset(group.items())) not in self._floors:
            for cut in cuts:
                weights = {rest: c for m, c in group.items() if (rest := without(m, (cut,))) is not None}
                group = self._put(group, cut, weights, expand(expand.nodes[cut].args[0]))
            shared = {row[0].serial: row for cut in cuts for row in self._own_rows(cut)}
            rows = sorted(shared.values(), key=lambda row: -row[0].depth)
            floors = self._cases(group, rows, depth + 1)
            for row in rows:
                floors = [self._least(self._at_vertices(floor, row)) for floor in floors]
            self._floors[key] = self._least(floors)
        return scaled(self._floors[key], common)

    def _at_vertices(self, polynomial: Polynomial, row: Row) -> list[Polynomial]:
        """Its values at the vertices of `row`, of which it is a mean; or itself, if it is constant or not affine."""
        shares: dict[int, Polynomial] = {member.serial: {} for member in row}
        plain: Polynomial = {}
        for monomial, c in polynomial.items():
            members = [atom for atom in monomial if atom in shares]
            if len(members) > 1:
                return [polynomial]
            (shares[members[0]] if members else plain)[without(monomial, tuple(members)) or ()] = c
        if len(plain) == len(polynomial):
            return [polynomial]
        self._expand.spend(len(plain) * len(row))
        return [add([plain, share]) for share in shares.values()]

    def _least(self, polynomials: list[Polynomial]) -> Polynomial:
        """A polynomial that is at most each: the least coefficient of each monomial, in Bernstein's basis."""
        expand = self._expand
        if all(polynomial == polynomials[0] for polynomial in polynomials):
            return polynomials[0]
        reals = {
            row[0].serial: row for atom in atoms_of(*polynomials) if (row := expand.row(atom)) and not row[0].depth
        }
        for row in reals.values():
            polynomials = self._homogeneous(polynomials, {expand.atom(member) for member in row})
        least: Polynomial = {}
        for monomial in {monomial: None for polynomial in polynomials for monomial in polynomial}:
            coefficients = [polynomial.get(monomial, ZERO) for polynomial in polynomials]
            if not expand.sign(monomial) and len(set(coefficients)) > 1:
                raise _NoFloor
            least[monomial] = min(coefficients)
        return add([least])

    def _homogeneous(self, polynomials: list[Polynomial], members: set[int]) -> list[Polynomial]:
        """The same functions, with each term times a power of the row's sum, which is 1, up to one degree."""
        degrees = {m: sum(atom in members for atom in m) for polynomial in polynomials for m in polynomial}
        one: Polynomial = {(x,): ONE for x in sorted(members)}
        top, results = max(degrees.values()), []
        for polynomial in polynomials:
            result: Polynomial = {}
            for degree in range(top + 1):
                layer = {monomial: c for monomial, c in polynomial.items() if degrees[monomial] == degree}
                result = add([self._expand.times(result, one), layer])
            results.append(result)
        return results
