"""The body's assumptions, each on the premise of the side conditions that it needs.

A term means what the engine computes only where its conditions hold. They are goals, and so are proved from the
assumptions. Without that premise, an assumption that has another meaning could prove that it has not.
"""

from collections.abc import Iterator, Sequence

from verifier.language.terms import Formula, Node
from verifier.tracing.generic import logic
from verifier.tracing.generic.builder import Entry
from verifier.tracing.generic.logic import Tree
from verifier.tracing.generic.translate import Translator


def _conjuncts(node: Node) -> Iterator[Node]:
    yield from (x for part in node.args for x in _conjuncts(part)) if node.op == "and" else [node]


def _guarded(formula: Tree, conditions: list[Entry]) -> Tree:
    return logic.implies(logic.every(*{one["formula"]: None for one in conditions}), formula)


class Assumptions:
    """Translates `given` at once. `entries` is for when the machines have been run too."""

    def __init__(self, translator: Translator, given: Sequence[tuple[str, Formula]]) -> None:
        self._builder = builder = translator.builder
        self._earlier = [builder.conditions[:count] for count in builder.before_assumptions]
        self._parts = [(name, list(map(translator.with_conditions, _conjuncts(one)))) for name, one in given]

    def entries(self, of_machines: list[Entry]) -> Iterator[Entry]:
        """Those of the statement. Each may also rest on what the body worked out before it, and on machines."""
        for (name, parts), earlier in zip(self._parts, self._earlier, strict=True):
            whole = logic.every(*(_guarded(formula, own) for formula, own in parts))
            is_defined = any(x[0] == "app" and x[1] not in self._builder.draws for x in logic.subterms(whole))
            yield {"formula": _guarded(whole, earlier + of_machines * is_defined), "says": name or "an assumption"}
