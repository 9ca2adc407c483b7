"""From the terms and formulas that a body builds to those of a statement.

To add a kind of term, write a function of a `Translator` and a node under `@translates(op)`, in a module that
`statements.py` imports.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from verifier.language.binders import Binding
from verifier.language.quantities import Weighted
from verifier.language.terms import RELATIONS, Node
from verifier.scalars.symbolic import Scalar
from verifier.tracing.generic import logic
from verifier.tracing.generic.builder import Entry
from verifier.tracing.generic.catalogue import Catalogue
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.reals import Whole, scalar
from verifier.tracing.generic.stand_ins import StandIn, letter_term, real_term
from verifier.tracing.generic.world import StandIns

Translation = Callable[["Translator", Node], Tree]
T = TypeVar("T")
_TRANSLATIONS: dict[str, Translation] = {}
MAX_EXPONENT, MAX_NODES = 1_000, 30_000


def translates(*ops: str) -> Callable[[Translation], Translation]:
    """Translate the nodes with these operations. "defined NAME" takes an abbreviation, and "defined NAME." a family."""

    def register(translation: Translation) -> Translation:
        _TRANSLATIONS.update(dict.fromkeys(ops, translation))
        return translation

    return register


class Translator:
    """`builder` takes draws, definitions and side conditions, and `machines` gives the rules of machines."""

    def __init__(self, store: StandIns) -> None:
        self.store, self.builder, self.machines = store, store.builder, Catalogue(store)
        self.may_strengthen = False
        """Whether the formula at hand may be replaced by one that implies it."""
        self._nodes = 0
        self._parts: dict[object, object] = {}

    def part(self, make: Callable[[Translator], T]) -> T:
        """The one `make(self)` of this statement, for translations that keep something."""
        if make not in self._parts:
            self._parts[make] = make(self)
        return self._parts[make]  # type: ignore[return-value]

    def term(self, node: Node) -> Tree:
        """The term or formula of `node`, exactly."""
        return self._translated(node, False)

    def goal(self, node: Node) -> Tree:
        """A formula that implies `node`."""
        return self._translated(node, True)

    def same_way(self, node: Node) -> Tree:
        """As `goal` if the formula at hand may be strengthened, and otherwise as `term`."""
        return self._translated(node, self.may_strengthen)

    def scalar(self, node: Node) -> Scalar:
        """The number that a machine's code gets for the term `node`."""
        return scalar(self.term(node))

    def with_conditions(self, node: Node) -> tuple[Tree, list[Entry]]:
        """`term`, and the side conditions on which it means what `node` does."""
        self.builder.flush()
        before, term = len(self.builder.conditions), self.term(node)
        self.builder.flush()
        return term, self.builder.conditions[before:]

    def _translated(self, node: Node, may_strengthen: bool) -> Tree:
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise OutOfReach(f"its formulas, written out, have more than {MAX_NODES} parts")
        keys = ["weighted" if isinstance(node, Weighted) else node.op]
        if node.op == "defined":
            keys = [f"defined {node.args[0]}", f"defined {node.args[0].partition('.')[0]}.", *keys]
        if (translation := next(filter(None, map(_TRANSLATIONS.get, keys)), None)) is None:
            raise OutOfReach(f"{node.op} cannot yet be stated for every size")
        outer, self.may_strengthen = self.may_strengthen, may_strengthen
        try:
            return translation(self, node)
        finally:
            self.may_strengthen = outer

    def quotient(self, dividend: Tree, divisor: Tree, says: str = "a divisor is not 0") -> Tree:
        """The quotient, on the side condition that the divisor is not 0."""
        if not isinstance(divisor, str) or divisor == "0":
            self.builder.require(("!=", divisor, "0"), says)
        return dividend if divisor == "1" else ("/", dividend, divisor)


@translates("number")
def _number(translator: Translator, node: Node) -> Tree:
    return real_term(node.args[0])


@translates("defined")
def _defined(translator: Translator, node: Node) -> Tree:
    return translator.same_way(node.args[2])


@translates("+", "*", "-", "abs", "max", "min", *RELATIONS)
def _operation(translator: Translator, node: Node) -> Tree:
    parts = tuple(map(translator.term, node.args))
    return {"+": logic.add, "*": logic.multiply}[node.op](*parts) if node.op in "+*" else (node.op, *parts)


@translates("/")
def _quotient(translator: Translator, node: Node) -> Tree:
    return translator.quotient(*map(translator.term, node.args))


@translates("^")
def _power(translator: Translator, node: Node) -> Tree:
    base, exponent = translator.term(node.args[0]), _whole(translator, node.args[1])
    if isinstance(exponent, Whole):
        translator.builder.require((">=", exponent.term, "0"), "an exponent is not negative")
        return "power", exponent.term, base
    if abs(exponent) >= MAX_EXPONENT:
        raise OutOfReach(f"an exponent is {MAX_EXPONENT} or more")
    power = ("^", base, str(abs(exponent)))
    return power if exponent >= 0 else translator.quotient("1", power)


def _whole(translator: Translator, node: Node) -> int | Whole:
    while node.op == "defined":
        node = node.args[2]
    first: Any
    if node.op in ("+", "-", "*"):
        first, *rest = (_whole(translator, part) for part in node.args)
        for part in rest:
            first = first + part if node.op == "+" else first - part if node.op == "-" else first * part
    else:
        first = node.args[0] if node.op == "number" else None
    if isinstance(first, Whole):
        return first
    if first is None or isinstance(first, StandIn) or not str(real_term(first)).lstrip("-").isdigit():
        raise OutOfReach("an exponent is not plainly a whole number")
    return int(first)


@translates("log")
def _logarithm(translator: Translator, node: Node) -> Tree:
    translator.builder.require(
        (">", argument := translator.term(node.args[0]), "0"), "a logarithm is of a positive number"
    )
    return "ln", argument


@translates("and", "or")
def _junction(translator: Translator, node: Node) -> Tree:
    parts = tuple(map(translator.same_way, node.args))
    return parts[0] if len(parts) == 1 else logic.every(*parts) if node.op == "and" else ("or", *parts)


@translates("not")
def _negation(translator: Translator, node: Node) -> Tree:
    return "not", translator.term(node.args[0])


@translates("implies")
def _implication(translator: Translator, node: Node) -> Tree:
    with translator.builder.guarded(premise := translator.term(node.args[0])):
        return logic.implies(premise, translator.same_way(node.args[1]))


@translates("if")
def _conditional(translator: Translator, node: Node) -> Tree:
    condition, branches = translator.term(node.args[0]), []
    if any(part[0] == "forall" for part in logic.subterms(condition)):
        raise OutOfReach("the condition of an if_else has a for_all")
    for guard, branch in zip((condition, ("not", condition)), node.args[1:], strict=True):
        with translator.builder.guarded(guard):
            branches.append(translator.term(branch))
    return logic.choose(condition, *branches)


@translates("same")
def _same(translator: Translator, node: Node) -> Tree:
    translator.builder.has_same = True
    return "==", *map(letter_term, node.args)


def over_a_set(translator: Translator, binding: Binding) -> Tree:
    """The term or formula of a binder whose variable goes over a whole domain."""
    (element,), (body,) = binding.elements, binding.bodies
    if not isinstance(element, StandIn):
        raise OutOfReach(f"{binding.name} goes over something that cannot yet be stated for every size")
    binders = translator.builder.binders(element.term)
    if binding.kind == "all":
        return logic.bind("forall", binders, translator.same_way(body))
    if binders[0][1][0] != "set":
        raise OutOfReach(f"{binding.name} has no end of values, so it can only be in a for_all")
    if binding.kind == "min":
        return "-", "0", logic.bind("sup", binders, ("-", "0", translator.term(body)))
    return logic.bind("sum" if binding.kind == "sum" else "sup", binders, translator.term(body))
