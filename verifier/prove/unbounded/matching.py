"""Values for a fact's variables that may make one of its monomials a factor of another. The caller checks them."""

from collections.abc import Iterator, Sequence

from verifier.prove.unbounded.algebra import Atom, Monomial, Poly
from verifier.prove.unbounded.forms import Forms

Binding = dict[Atom, Poly]
MAX_UNORDERED = 6


class Matcher:
    """Matches patterns in the variables `unknown`."""

    def __init__(self, forms: Forms, unknown: Sequence[Atom]) -> None:
        self._forms, self._unknown = forms, frozenset(unknown)

    def _open(self, free: frozenset[Atom], binding: Binding) -> list[Atom]:
        return [x for x in free & self._unknown if x not in binding]

    def factors(self, pattern: Monomial, target: Monomial, binding: Binding) -> Iterator[Binding]:
        """Each factor of `pattern` against a different one of `target`."""
        waiting = sorted((x for x in pattern if self._open(x.free, binding)), key=lambda x: x.op == "var")
        if not waiting:
            yield binding
            return
        for i, atom in enumerate(target):
            for wider in self._atom(waiting[0], atom, binding):
                yield from self.factors(tuple(waiting[1:]), target[:i] + target[i + 1 :], wider)

    def _atom(self, pattern: Atom, target: Atom, binding: Binding) -> Iterator[Binding]:
        if pattern.op == "var":
            yield from self.poly(pattern.poly, target.poly, binding)
        elif (pattern.op, pattern.label, len(pattern.args)) == (target.op, target.label, len(target.args)):
            yield from self._arguments(pattern.args, target.args, binding)
            if pattern.op in ("==", "max") and len(pattern.args) == 2:
                yield from self._arguments(pattern.args, target.args[::-1], binding)

    def _arguments(self, patterns: Sequence[Poly], targets: Sequence[Poly], binding: Binding) -> Iterator[Binding]:
        pairs = [pair for pair in zip(patterns, targets, strict=True) if self._open(pair[0].free, binding)]
        if not pairs:
            yield binding
            return
        pairs.sort(key=lambda pair: (any(x.op not in ("var", "make") for x in pair[0].atoms), len(pair[0].free)))
        for wider in self.poly(*pairs[0], binding):
            yield from self._arguments([p for p, _ in pairs[1:]], [t for _, t in pairs[1:]], wider)

    def poly(self, pattern: Poly, target: Poly, binding: Binding) -> Iterator[Binding]:
        """`pattern` against `target`: solved if it is affine in one unknown, and otherwise term by term."""
        unknown = self._open(pattern.free, binding)
        if not unknown:
            yield binding
        elif (
            len(unknown) == 1
            and (slope := pattern.get((x := unknown[0],)))
            and x not in (rest := pattern - x.poly.scaled(slope)).free
        ):
            value = (target - self._forms.substitute(rest, binding)).scaled(1 / slope) if rest or slope != 1 else target
            if all(y.label[0] < 0 for y in value.free) and self._forms.member(value, x.domain):
                yield binding | {x: value}
        elif len(pattern) == 1:
            for monomial in target:
                yield from self.factors(next(iter(pattern)), monomial, binding)
        else:
            yield from self._terms(pattern, target, binding)

    def _terms(self, pattern: Poly, target: Poly, binding: Binding) -> Iterator[Binding]:
        """The term with the most unknowns is enough to go on."""
        terms = [m for m in pattern if any(x.op != "var" and self._open(x.free, binding) for x in m)]
        if not terms:
            return
        first = max(terms, key=lambda m: len(self._open(Poly({m: 1}).free, binding)))
        for monomial in [m for m, c in target.items() if c == pattern[first] and len(m) == len(first)][:MAX_UNORDERED]:
            for wider in self.factors(first, monomial, binding):
                yield from self.poly(pattern, target, wider) if len(wider) > len(binding) else ()
