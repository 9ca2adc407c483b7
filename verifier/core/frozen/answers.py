"""Arguments and answers of the user's functions, in a form that later changes do not reach and that can be compared."""

from functools import cached_property
from types import FunctionType
from typing import Any

from verifier.core.frozen.kinds import ATOMS
from verifier.core.frozen.mutables import cell
from verifier.provenance import class_owner, is_users
from verifier.scalars.symbolic import Symbolic, Variable
from verifier.scalars.tape import Sealed

MAX_DEPTH = 5


def imprint(thing: Any, within: tuple[int, ...] = ()) -> object:
    """`thing` as nested tuples. It is `thing` itself if nothing in it can change."""
    kind = type(thing)
    if kind in ATOMS or kind is Symbolic or kind is Variable:
        return thing
    if isinstance(thing, tuple):
        if ATOMS.issuperset(map(type, thing)):
            return thing
        parts = [imprint(part, within) for part in thing]
        return thing if all(new is old for new, old in zip(parts, thing, strict=True)) else tuple(parts)
    if isinstance(thing, Sealed):
        return thing
    if id(thing) in within:
        return within.index(id(thing))
    within = (*within, id(thing))
    if isinstance(thing, list):
        return list, *[imprint(part, within) for part in thing]
    if isinstance(thing, dict):
        return dict, *[imprint(entry, within) for entry in thing.items()]
    if isinstance(thing, set):
        return frozenset(thing)
    if kind is FunctionType and is_users(thing) and len(within) <= MAX_DEPTH:
        return thing.__code__, *[imprint(cell(held, "").get(), within) for held in thing.__closure__ or ()]
    if not isinstance(thing, type) and class_owner(kind) == "user":
        return _object(thing, within)
    return thing.tobytes() if hasattr(kind, "tobytes") else thing


def _object(thing: object, within: tuple[int, ...]) -> object:
    """An object of the user's, by its attributes. Of the other objects that it refers to, only the nearest are opened.

    Otherwise each node of a large graph would cost as much as the graph.
    """
    kind = type(thing)
    if hasattr(thing, "_machinery") or len(within) > MAX_DEPTH:
        return (kind,)
    state = object.__getstate__(thing)  # type: ignore[attr-defined, unused-ignore]
    tables = state if isinstance(state, tuple) else (state,)
    entries = [entry for table in tables for entry in (table or {}).items()]
    stored = [(name, part) for name, part in entries if not isinstance(getattr(kind, name, None), cached_property)]
    return kind, *[(name, imprint(part, within)) for name, part in stored if not name.endswith("__")]


def same(first: Any, second: Any) -> bool:
    """Whether two imprints are of the same answer. Terms and symbolic numbers are if they were built alike."""
    waiting, seen = [(first, second)], set()
    while waiting:
        a, b = waiting.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        seen.add((id(a), id(b)))
        if isinstance(a, tuple | list) and isinstance(b, tuple | list):
            if len(a) != len(b):
                return False
            waiting += zip(a, b, strict=True)
        elif _is_expression(a) and _is_expression(b):
            if a.op != b.op or (isinstance(a, Variable) and a.name != b.name):
                return False
            waiting.append((a.args, b.args))
        elif (
            isinstance(a, Sealed)
            or isinstance(b, Sealed)
            or _is_expression(a)
            or _is_expression(b)
            or (not (type(a) is type(b) and _is_made_anew(a)) and (a == b) is not True)
        ):
            return False
    return True


def _is_expression(thing: object) -> bool:
    return hasattr(type(thing), "op") and class_owner(type(thing)) == "exactrl"


def _is_made_anew(thing: object) -> bool:
    """Whether `thing` is a machine, a function or the like, of which a function may make another at each call."""
    kind = type(thing)
    return kind.__eq__ is object.__eq__ and kind is not object and not isinstance(thing, type)


class Unread(Sealed):
    """Stands for a counter or a log. It takes whatever is added to it, and refuses to say what it holds."""

    __slots__ = ()
    _noun = "state that changes from call to call"

    def _absorb(self, _: object) -> "Unread":
        return self

    def _take(self, *_: object) -> None:
        pass

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        self._refuse("read")

    __add__ = __radd__ = __sub__ = __rsub__ = _absorb
    append = appendleft = extend = add = update = __setitem__ = _take
