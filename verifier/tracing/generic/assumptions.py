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


class Assumptions:
    """Translates `given` at once. `entries` is for when the machines have been run too."""

    def __init__(self, translator: Translator, given: Sequence[tuple[str, Formula]]) -> None:
        self._builder, self._in_body = translator.builder, len(translator.builder.borrowed)
        self._parts = [(name, list(map(translator.with_conditions, _conjuncts(one)))) for name, one in given]

    def _has_definitions(self, formula: Tree) -> bool:
        return any(part[0] == "app" and part[1] not in self._builder.draws for part in logic.subterms(formula))

    def _guarded(self, formula: Tree, own: list[Entry], count: int) -> Tree:
        """It may also rest on a term that was taken as a number: by the body before it, or by a machine."""
        borrowed = self._builder.borrowed
        taken = (*borrowed[:count], *(borrowed[self._in_body :] if self._has_definitions(formula) else ()))
        needed = *own, *(one for one in taken if self._has_definitions(one["formula"]))
        return logic.implies(logic.every(*{one["formula"]: None for one in needed}), formula)

    def entries(self) -> Iterator[Entry]:
        """Those of the statement."""
        for (name, parts), count in zip(self._parts, self._builder.borrowed_before, strict=True):
            guarded = (self._guarded(formula, own, count) for formula, own in parts)
            yield {"formula": logic.every(*guarded), "says": name or "an assumption"}
