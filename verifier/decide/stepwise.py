"""Inequalities between values, by induction over the history graph: one small lemma for each step.

To show low ≤ high, the cut points just below each side are replaced by variables. One of the low side is first shown to
be at most a partner: the cut point of the high side that draws from the same rows, or else a ceiling that has no rows
of a history in it. It then becomes its partner less a slack. Partners and ceilings are guesses, and each is proved.
"""

from collections.abc import Callable, Hashable, Sequence

from verifier.decide import logic
from verifier.decide.logic import Fact, Open
from verifier.decide.signs import Signs
from verifier.errors import TooLarge
from verifier.scalars import tape
from verifier.scalars.polynomials import Ring
from verifier.scalars.symbolic import ONE, ZERO, Scalar, Symbolic, Variable, cone, is_number, substitute

MAX_DEPTH = 100


class Stepwise:
    """Proves `high >= low` under `assumed`. `lemma` proves a small fact that has no cut points and no assumptions."""

    def __init__(self, lemma: Callable[[Fact], bool], signs: Signs, assumed: Fact) -> None:
        self._lemma, self._signs = lemma, signs
        self._lemmas: dict[Hashable, bool] = {}
        self._orders: dict[tuple[int, int], bool] = {}
        self._ceilings: dict[int, Scalar | None] = {}
        # An assumption y ≥ x is used by writing y as x plus something that is not negative.
        bounds = [
            known.args for known in logic.conjuncts(assumed) if isinstance(known, Open) and known.op in (">=", ">")
        ]
        self._raised = {y.serial: x + _slack() for y, x in bounds if isinstance(y, Variable) and not is_number(x)}

    def prove(self, high: Scalar, low: Scalar) -> bool:
        """Whether `high >= low` was shown."""
        if not (cuts := _cut_points(high, low)) or any(node.op == "1/" for node in cone(cuts)):
            return False
        try:
            with tape.recording():  # rebuilding a quotient would ask for its side condition again
                return self._ordered(high, low, 0)
        except TooLarge:
            return False

    def _ordered(self, high: Scalar, low: Scalar, depth: int) -> bool:
        if depth > MAX_DEPTH:
            raise TooLarge("the history graph is too deep")
        uppers = _cut_points(high)
        images = {cut.serial: Variable("J", ">=" if self._signs.shape(cut) else "") for cut in uppers}
        partners = {row: cut for cut in uppers for row in _own_rows(cut.args[0])}
        for cut in _cut_points(low):
            if cut.serial not in images:
                partner = next((partners[row] for row in _own_rows(cut.args[0]) if row in partners), None)
                if partner is not None and self._cuts_ordered(partner, cut, depth):
                    images[cut.serial] = images[partner.serial] - _slack()
                elif (ceiling := self._ceiling(cut, depth)) is not None:
                    images[cut.serial] = ceiling - _slack()
                else:
                    return False
        sides = substitute([high, low], lambda variable: variable, images)
        sides = substitute(sides, lambda variable: self._raised.get(variable.serial, variable))
        if (signature := Ring(sides, whole_rows=True).signature()) not in self._lemmas:
            self._lemmas[signature] = self._lemma(logic.compare(">=", *sides))
        return self._lemmas[signature]

    def _cuts_ordered(self, high: Symbolic, low: Symbolic, depth: int) -> bool:
        if (pair := (high.serial, low.serial)) not in self._orders:
            self._orders[pair] = self._ordered(high.args[0], low.args[0], depth + 1)
        return self._orders[pair]

    def _ceiling(self, cut: Symbolic, depth: int) -> Scalar | None:
        """A proved upper bound: the value where the later cut points are at theirs, and each row at its best vertex."""
        if depth > MAX_DEPTH:
            raise TooLarge("the history graph is too deep")
        if cut.serial not in self._ceilings:
            (step,) = cut.args
            later = {child.serial: self._ceiling(child, depth + 1) for child in _cut_points(step)}
            guess = None
            if not any(ceiling is None for ceiling in later.values()):
                guess = _at_best_vertices(substitute([step], lambda variable: variable, later)[0])
            self._ceilings[cut.serial] = guess if guess is not None and self._ordered(guess, step, depth + 1) else None
        return self._ceilings[cut.serial]


def _slack() -> Variable:
    return Variable("slack", ">=")


def _local(*roots: Scalar) -> list[Symbolic]:
    return cone(roots, lambda node: () if node.op == "cut" else node.args)


def _cut_points(*roots: Scalar) -> list[Symbolic]:
    return [node for node in _local(*roots) if node.op == "cut"]


def _own_rows(step: Scalar) -> dict[int, tuple[Variable, ...]]:
    """The rows that belong to a history, and that `step` reads without going through a cut point; the deepest first."""
    members = [node for node in _local(step) if isinstance(node, Variable) and node.row and node.depth]
    return {member.row[0].serial: member.row for member in sorted(members, key=lambda member: -member.depth)}


def _at_best_vertices(step: Scalar) -> Scalar:
    for row in _own_rows(step).values():
        step = _best([substitute([step], lambda v: ONE * (v is top) if v.row is row else v)[0] for top in row])  # noqa: B023
    while maxima := [node for node in cone([step]) if node.op == "max"]:
        (step,) = substitute([step], lambda variable: variable, {maxima[0].serial: _best(maxima[0].args)})
    ring = Ring([step])
    return ring.scalar(ring.quotient(step)[0])


def _best(options: Sequence[Scalar]) -> Scalar:
    """The option that is greatest at a middling point."""
    sizes = substitute(options, lambda v: ONE / len(v.row) if v.row else ONE if v.sign else ZERO)
    return options[sizes.index(max(sizes))]
