"""What is known of the unknowns in a fact: their equations, and where there is one, their closed form."""

from collections.abc import Callable, Iterator, Sequence

from verifier.decide import logic
from verifier.decide.logic import Fact
from verifier.errors import InputError
from verifier.scalars import tape
from verifier.scalars.fixed_points import Bellman, System, systems
from verifier.scalars.piecewise import Select
from verifier.scalars.symbolic import ZERO, Scalar, Symbolic, cone, substitute, total, variables

FEW_STATES, FEW_SYMBOLS = 5, 8
"""With more of both, a closed form is too large to be of use."""


def equations(fact: Fact, evident: Callable[[Fact], bool]) -> Fact:
    """What determines the unknowns of `fact`. It holds at every point, so it may be assumed.

    A premise may guard an unknown, so its equations are stated only where they have a solution.
    """
    found = systems(logic.scalars(fact))
    return logic.every(logic.some([*_unsolvable(system, evident), _equations(system)]) for system in found)


def _unsolvable(system: System, evident: Callable[[Fact], bool]) -> Iterator[Fact]:
    if isinstance(system, Bellman):
        options, rate = system.arranged(system.args)
        rows = [list(weights.values()) for rows in options for _, weights in rows]
        signs = [rate, *(weight for row in rows for weight in row), *(1 - total(row) for row in rows)]
        needed = [logic.compare(">", 1 - rate, ZERO), *(logic.compare(">=", x, ZERO) for x in signs)]
        yield from (logic.negate(condition) for condition in needed if not evident(condition))


def _equations(system: System) -> Fact:
    said = [logic.compare(*relation) for relation in system.facts()]
    if isinstance(system, Select):
        (x, *branches), (result,) = system.args, system.unknowns
        applies = logic.compare(system.relation, x, ZERO)
        cases = zip((logic.negate(applies), applies), branches, strict=True)
        said += [logic.some([otherwise, _where_defined(logic.compare("==", result, y))]) for otherwise, y in cases]
        return logic.some([*_undefined([x]), logic.every(said)])
    return _where_defined(logic.every(said))


def _where_defined(fact: Fact) -> Fact:
    """An unknown may be in a branch that is not taken, where a divisor is 0."""
    return logic.some([*_undefined(logic.scalars(fact)), fact])


def _undefined(scalars: Sequence[Scalar]) -> Iterator[Fact]:
    direct = cone(scalars, lambda node: () if node.op == "variable" else node.args)
    return (logic.compare("==", node.args[0], ZERO) for node in direct if node.op == "1/")


def varies_inside(*facts: Fact) -> bool:
    """Whether an unknown depends on a quantified variable, so that it is no one number."""
    bound = {x.serial for fact in facts for part in logic.parts(fact) if part.op in _QUANTIFIERS for x in part.args[0]}
    found = systems(x for fact in facts for x in logic.scalars(fact)) if bound else []
    return any(x.serial in bound for x in variables(found))


def closed_forms(facts: Sequence[Fact]) -> list[Fact] | None:
    """`facts` with each of Bellman's equations solved in closed form; None if there is none, or one cannot be."""
    scalars = [x for fact in facts for x in logic.scalars(fact)]
    images: dict[int, Scalar] = {}
    try:
        with tape.recording():  # the divisors that are met again have been answered for
            for system in systems(scalars):
                if isinstance(system, Bellman):
                    if len(system.unknowns) > FEW_STATES and len(variables([system])) > FEW_SYMBOLS:
                        return None
                    solution = system.closed_form(substitute(system.args, _itself, images))
                    images.update({unknown.serial: solution[unknown.index] for unknown in system.unknowns})
            if not images:
                return None
            rewritten = dict(zip(map(id, scalars), substitute(scalars, _itself, images), strict=True))
    except InputError:
        return None
    return [logic.mapped(fact, lambda x: rewritten[id(x)]) for fact in facts]


_QUANTIFIERS = ("exists", "forall")


def _itself(x: Symbolic) -> Symbolic:
    return x
