"""The kinds of state that a machine's rules tell apart."""

from collections.abc import Iterator, Sequence

from verifier.prove.unbounded.algebra import Poly, Tree
from verifier.prove.unbounded.context import Context
from verifier.prove.unbounded.matching import Matcher


def _variables(pattern: Tree) -> Iterator[str]:
    if pattern[0] == "var":
        yield pattern[1]
    elif pattern[0] == "make":
        yield from (name for part in pattern[2:] for name in _variables(part))


class Mode:
    """The states, or the memories, that fit a `pattern`. For all its `binders`, `term` is one of them."""

    def __init__(self, context: Context, pattern: Tree) -> None:
        variables = {name: context.table.fresh("any") for name in _variables(pattern)}
        self._variables = tuple(variables.values())
        self.poly = context.forms.term(pattern, {name: x.poly for name, x in variables.items()})
        self.binders, self.term = context.table.binders(self._variables), context.table.quote(self.poly)

    def arguments(self, context: Context, state: Poly) -> list[Tree] | None:
        """What the variables are in `state`, if it fits."""
        for binding in Matcher(context.forms, self._variables).poly(self.poly, state, {}):
            if len(binding) == len(self._variables) and context.forms.substitute(self.poly, binding) == state:
                return [context.table.quote(binding[x]) for x in self._variables]
        return None


def mode_of(context: Context, modes: Sequence[Mode], state: Poly) -> Mode | None:
    """The one of `modes` that `state` plainly fits."""
    return next((mode for mode in modes if mode.arguments(context, state) is not None), None)


def modes_of(context: Context, rule: str) -> list[Mode]:
    """The modes that the definition called `rule` has clauses for."""
    modes: list[Mode] = []
    for pattern in dict.fromkeys(patterns[0] for patterns, _ in context.forms.theory.clauses[rule]):
        context.problem.spend(len(modes))
        mode = Mode(context, pattern)
        modes += [] if mode_of(context, modes, mode.poly) else [mode]
    return modes
