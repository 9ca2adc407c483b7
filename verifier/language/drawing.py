"""What all draws share: names, sizes, alphabets, and the finite choices of a case."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NoReturn

from verifier.constructions.rules import alike
from verifier.core.canonical import by_value, canonical
from verifier.core.frozen.answers import same
from verifier.core.frozen.callbacks import session
from verifier.core.letters import Coded, alphabet, in_order, label
from verifier.core.recipe import Made, Recipe
from verifier.errors import IllFormed
from verifier.language import endless
from verifier.language.binders import Listed
from verifier.language.body import Excluded, Record
from verifier.language.cases import Case, SizeOf
from verifier.language.claim import Scope
from verifier.language.domains import Options
from verifier.language.drawn import reward_alphabet
from verifier.language.named import Count
from verifier.language.stores import Store
from verifier.language.terms import Term
from verifier.scalars.symbolic import Scalar, exact, is_number

Letters = Iterable[Hashable] | None


class Drawing:
    """The draws of one run of a body. Each is entered in `record`, and a name always stands for the same thing."""

    def __init__(self, scope: Scope, case: Case, store: Store, record: Record) -> None:
        self._scope, self._case, self._store, self._record = scope, case, store, record
        self._specs: dict[str, Hashable] = {}
        self._limits: dict[str, object] = {}
        self._taken: set[str] = set()
        """The names under which the numbers of an MDP, or of a draw on one, are kept."""
        self._forgetful = False

    def _describe(self, name: str, words: str, spec: object) -> None:
        if not isinstance(name, str):
            raise IllFormed('the first argument of a draw is its name, as in w.real("x")')
        if name not in self._specs:
            require_unquantified(f"{name} is first drawn")
        if name in self._taken or self._specs.setdefault(name, key := (words, self._store.key(spec))) != key:
            raise clash(name)
        self._record.draws[name] = words

    def _draw(self, name: str, words: str, spec: object, make: Callable[[], object]) -> Any:
        self._describe(name, words, spec)
        if (key := (name, self._specs[name], self._forgetful)) not in self._store.objects:
            self._store.objects[key] = made = make()
            if isinstance(made, Made):
                made.is_drawn = True
        return self._store.objects[key]

    def _limit(self, name: str, limit: object) -> bool:
        """Make `limit`, an option that narrows the draw `name`, part of what it is. Say whether the draw is new."""
        is_new = name not in self._limits
        if not _is_same_limit(self._limits.setdefault(name, limit), limit):
            raise clash(name)
        return is_new

    def _size(self, kind: str, least: int, name: str = "", checked_to: int | None = None) -> int:
        top = self._largest(kind, least, name, checked_to)
        return least + self._case.pick(SizeOf(kind, name, least), top - least + 1)

    def _largest(self, kind: str, least: int, name: str, checked_to: int | None) -> int:
        self._record.sizes[kind] = None
        if name:
            self._limit(name, checked_to)
        top = self._scope.size(kind)
        if checked_to is not None and checked_to < top:
            top, record = checked_to, self._record
            chosen = ", ".join(f"{choice} = {label(record.values[choice])}" for choice in record.families)
            record.shortened.append(f"{name} only up to {top}" + (f" where {chosen}" if chosen else ""))
        if top < least:
            raise IllFormed(f"{name} is at least {least}, and is checked only up to {top}; widen the claim's Scope")
        return top

    def _skip(self, name: str) -> NoReturn:
        """The draw `name` has no options, so the case says nothing. That must not hide what the body would say next."""
        if self._record.asserted or session.get().may_not_run:
            raise IllFormed(f"{name} has no options here, so the rest would go unchecked; draw it only if it has some")
        self._record.skipped = name
        raise Excluded

    def _listed(self, kind: str) -> tuple[Any, ...]:
        if kind not in ("actions", "observations", "rewards"):
            raise IllFormed('the alphabets are "actions", "observations" and "rewards"')
        return reward_alphabet(self._size(kind, 2)) if kind == "rewards" else tuple(range(self._size(kind, 1)))

    def _named(self, kind: str) -> tuple[object, ...]:
        letters = self._listed(kind)
        return Listed(letters, Recipe(kind)) if isinstance(letters, tuple) else letters

    def _alphabet(self, kind: str, given: Letters) -> Any:
        if given is None:
            return self._listed(kind)
        letters = alphabet(
            map(plain_number, in_order(given)) if kind == "rewards" and not isinstance(given, Coded) else given
        )
        self._record.pinned.append((kind, letters))
        return letters

    def _alphabets(self, *given: Letters) -> tuple[Any, ...]:
        return tuple(map(self._alphabet, ("actions", "observations", "rewards"), given))

    def _drawn_from(self, actions: Letters) -> range | None:
        """The most actions that a draw will have, unless the claim gives them."""
        return range(self._scope.size("actions")) if actions is None else None

    def _letter(self, name: str, kind: str, given: Letters) -> object:
        letters = self._alphabet(kind, given)
        self._describe(name, kind[:-1], letters)
        return self._pick(name, letters)

    def _pick(self, name: str, options: Any) -> object:
        self._record.domains[name] = Options(options)
        self._record.values[name] = by_value(picked := self._any(name, options))
        return Count(picked, Recipe(name)) if type(picked) is int else picked

    def _any(self, key: Hashable, options: Any) -> Any:
        index = self._case.pick(key, len(options))
        if not options:
            self._skip(str(key))
        return options[index]


def clash(name: str) -> IllFormed:
    """The error that `name` stands for two things."""
    return IllFormed(f"two different things are drawn under the name {name!r}")


def require_room(name: str, low: Any, high: Any) -> None:
    """Insist that the bounds of the draw `name`, where it has both, are in order."""
    if low is not None and high is not None and low >= high:
        raise IllFormed(f"the bounds of {name} leave it no room; its least value must be below its greatest")


def require_unquantified(what: str) -> None:
    """Insist that `what` does not happen inside an `exists`."""
    if session.get().quantified:
        raise IllFormed(f'{what} inside a "there exists", which would still come after it; move it above')


def _is_same_limit(first: object, second: object) -> bool:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return alike(first[0], second[0]) and same(canonical(first[1:]), canonical(second[1:]))
    return bool(first == second)


def adjectives(*words: str | bool) -> str:
    """Those of `words` that apply, each followed by a space."""
    return "".join(f"{word} " for word in words if word)


def plain_number(given: object) -> Scalar:
    """`given`, which may depend on no draw."""
    if isinstance(given, Term) or not is_number(number := exact(given)):
        raise IllFormed("bounds and alphabets of rewards are numbers; relate drawn quantities with w.assume")
    return number


def read_of(context: tuple[object, ...], forgetful: bool) -> tuple[object, ...]:
    """What a drawn function reads of its arguments: if `forgetful`, only the last observation of each history."""
    context = tuple(map(canonical, context))
    return tuple(map(endless.ending, context)) if forgetful else context
