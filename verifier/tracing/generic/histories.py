"""Stand-ins for histories: a drawn one, and what maps and further steps make of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

from verifier.core.frozen import freeze_for_all
from verifier.core.history import ANY, History, Rewrite, Step, make_step, rewrite_steps
from verifier.core.recipe import Recipe
from verifier.tracing.generic import forks, logic
from verifier.tracing.generic.builder import AbstractSet, Builder
from verifier.tracing.generic.forks import Way
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.reals import Whole, whole
from verifier.tracing.generic.sequences import Sequence, sequence_term
from verifier.tracing.generic.stand_ins import Domain, Opaque, letter_term

Alphabet = AbstractSet | tuple[object, ...]


def domain_of(alphabet: Alphabet) -> Domain:
    return alphabet.elements if isinstance(alphabet, AbstractSet) else Domain.of(alphabet)


def letters(builder: Builder, alphabets: Iterable[Alphabet], stems: Iterable[str]) -> list[tuple[object, ...]]:
    """Each way to take a letter from each of `alphabets`. One new variable stands for all of an abstract one."""
    return list(
        product(
            *(
                [alphabet.element(builder.variable(stem, alphabet.elements))]
                if isinstance(alphabet, AbstractSet)
                else alphabet
                for alphabet, stem in zip(alphabets, stems, strict=False)
            )
        )
    )


class Block(NamedTuple):
    """The steps that one `step` of a drawn history has become, for each of the `ways` through the maps."""

    step: tuple[object, ...]
    ways: list[Way[tuple[Step, ...]]]


class Image:
    """What some maps, the last called `name`, make of the history `source`. `past` is what precedes a step."""

    def __init__(self, builder: Builder, source: Tree, past: Tree, blocks: list[Block], name: str) -> None:
        self.builder, self.source, self.past, self.blocks, self.name = builder, source, past, blocks, name

    def _clause(self, block: Block, before: Tree) -> Tree:
        return forks.conditional(block.ways, partial(sequence_term, before))

    @cached_property
    def term(self) -> Tree:
        if all(self._clause(block, self.past) == sequence_term(self.past, [block.step]) for block in self.blocks):
            return self.source
        # Maps that do the same share a definition, which is then found by its clauses.
        name = self.builder.name(self.name, ("map", *map(_canonical, self._clauses(""))))
        self.builder.define(name, "function", self._clauses(name), **{"as": ("map", self.name)})
        return logic.app(name, self.source)

    def _clauses(self, name: str) -> Iterator[tuple[tuple[Tree], Tree]]:
        yield (logic.EMPTY,), logic.EMPTY
        for block in self.blocks:
            yield (sequence_term(self.past, [block.step]),), self._clause(block, logic.app(name, self.past))

    def size(self) -> int | Whole:
        widths = {len(way.result) for block in self.blocks for way in block.ways}
        return whole({("length", self.source): widths.pop()} if len(widths) == 1 else {("length", self.term): 1})


def _canonical(clause: tuple[tuple[Tree], Tree]) -> Tree:
    (pattern,), body = clause
    names = {name: logic.var(str(at)) for at, name in enumerate(logic.free_variables(pattern))}
    return logic.substitute(("and", pattern, body), names)


class Steps(Sequence):
    """A plain tuple, such as `(*h, step)`: the steps of `image`, and then the items of `suffix` as they were given."""

    def __init__(self, image: Image, suffix: tuple[object, ...]) -> None:
        super().__init__(image.term, suffix, image.size())
        self._image = image

    def _ending(self, suffix: tuple[object, ...]) -> Steps:
        return Steps(self._image, suffix)

    def __history__(self) -> AnyHistory:
        return AnyHistory(self._image, tuple(History(self.suffix)), None)  # type: ignore[arg-type]


class AnyHistory(Sequence):
    """The history `image`, and then the steps of `suffix`."""

    _noun = "the history"
    opening = ANY
    suffix: tuple[Step, ...]

    def __init__(self, image: Image, suffix: tuple[Step, ...], recipe: Recipe | None) -> None:
        self.image, self.suffix, self.recipe = image, suffix, recipe

    @property
    def base(self) -> Tree:
        return self.image.term

    @property
    def size(self) -> int | Whole:  # type: ignore[override]
        return self.image.size()

    def plain(self) -> Steps:
        return self._ending(self.suffix)

    def _ending(self, suffix: tuple[object, ...]) -> Steps:
        return Steps(self.image, suffix)

    def then(self, action: object, observation: object, reward: object) -> AnyHistory:
        """As `History.then`."""
        recipe = Recipe("then", (self, action, observation, reward))
        return AnyHistory(self.image, (*self.suffix, make_step(action, observation, reward)), recipe)

    def map(self, rewrite: Rewrite, name: str = "f", width: int = 1) -> AnyHistory:
        """As `History.map`."""
        rewrite = freeze_for_all(rewrite)
        image, builder, blocks = self.image, self.image.builder, []
        if builder.mapping:  # the two would have one stand-in for their steps
            raise OutOfReach("a history is mapped inside a map")
        builder.mapping.append((image.source, image.past))
        try:
            for step, ways in image.blocks:
                runs = (
                    builder.explore(partial(rewrite_steps, way.result, rewrite, width), way.answers) for way in ways
                )
                blocks.append(Block(step, [way for run in runs for way in run]))
        finally:
            builder.mapping.pop()
        mapped = Image(builder, image.source, image.past, blocks, name)
        return AnyHistory(mapped, rewrite_steps(self.suffix, rewrite, width), Recipe(name, (self,)))

    def steps(self) -> list[Step]:
        """Steps that together stand for every one that it may have."""
        return [*(step for block in self.image.blocks for way in block.ways for step in way.result), *self.suffix]


class Histories(Opaque):
    """All the histories over three `alphabets`, of every length."""

    _noun = "the set of histories"

    def __init__(self, builder: Builder, alphabets: Iterable[Alphabet]) -> None:
        self._builder, self._alphabets, self.recipe = builder, tuple(alphabets), Recipe("histories")
        self.domain = Domain(("history", *(domain_of(alphabet).term for alphabet in self._alphabets)))
        self.term = self.domain.term

    def element(self, term: Tree, name: str) -> AnyHistory:
        """The stand-in for the history `term`."""
        steps = [make_step(*step) for step in letters(self._builder, self._alphabets, "aor")]
        blocks = [Block(step, [Way({}, (step,))]) for step in steps]
        return AnyHistory(Image(self._builder, term, self._builder.variable("h"), blocks, name), (), Recipe(name))

    def stand_in(self, name: str) -> AnyHistory:
        """A new variable for any of them."""
        self._builder.has_binders = True
        return self.element(self._builder.variable(name, self.domain), name)


def history_term(history: AnyHistory | tuple[Step, ...]) -> Tree:
    """The term of a history that has every letter."""
    return history.term if isinstance(history, AnyHistory) else sequence_term(logic.EMPTY, history)


def length_of(history: AnyHistory | tuple[Step, ...]) -> int | Whole:
    return history.length() if isinstance(history, AnyHistory) else len(history)


def matches(pairs: Iterable[tuple[Tree, object]]) -> Tree:
    """1 where each term equals its letter, and 0 elsewhere. The letter `...` equals anything."""
    return logic.indicator(logic.every(*(("==", term, letter_term(x)) for term, x in pairs if x is not ANY)))
