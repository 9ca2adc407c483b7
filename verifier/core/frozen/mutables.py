"""The mutable things of Python, in two kinds: names that are bound to a value, and containers that have contents."""

import gc
import pickle
import random
import sys
from array import array
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from operator import is_
from types import CellType, MemberDescriptorType
from typing import Any, NamedTuple

from verifier.errors import IllFormed, a_kind

UNBOUND: object = object()
Contents = tuple[Any, ...] | bytes


class Binding(NamedTuple):
    """A variable or an attribute. `origin` identifies it, and its value is `UNBOUND` while it has none."""

    origin: Hashable
    name: str
    get: Callable[[], Any]
    set: Callable[[Any], None]


def cell(held: CellType, name: str) -> Binding:
    """A variable of an enclosing function."""

    def get() -> Any:
        try:
            return held.cell_contents
        except ValueError:
            return UNBOUND

    return Binding(id(held), name, get, partial(_assign, held, "cell_contents", setattr, delattr))


def variable(namespace: dict[str, Any], name: str) -> Binding:
    """A variable of a module."""
    assign = partial(_assign, namespace, name, dict.__setitem__, dict.__delitem__)
    return Binding((id(namespace), name), name, partial(namespace.get, name, UNBOUND), assign)


def class_attribute(kind: type, name: str) -> Binding:
    """An attribute of the class itself, and not of its bases."""
    assign = partial(_assign, kind, name, type.__setattr__, type.__delattr__)
    return Binding((id(kind), name), name, partial(vars(kind).get, name, UNBOUND), assign)


def further_names(space: object, matters: Callable[[str], bool]) -> Binding:
    """The (name, value) pairs that a class or a module has gained, for each name that `matters`."""
    known, last = frozenset(vars(space)), tuple[tuple[str, Any], ...]()

    def get() -> tuple[tuple[str, Any], ...]:
        nonlocal last
        gained = sorted(filter(matters, vars(space).keys() - known))
        if gained != [name for name, _ in last] or any(vars(space)[name] is not value for name, value in last):
            last = tuple((name, vars(space)[name]) for name in gained)
        return last

    def put(wanted: Any) -> None:
        nonlocal last
        for name, _ in get():
            delattr(space, name)
        for name, value in (last := wanted):
            setattr(space, name, value)

    return Binding((id(space), None), getattr(space, "__name__", ""), get, put)


def attribute(thing: object, name: str, slot: MemberDescriptorType | None = None) -> Binding:
    """A slot of an object, or one of its special attributes, such as `__dict__`."""

    def get() -> Any:
        try:
            return slot.__get__(thing) if slot else object.__getattribute__(thing, name)
        except AttributeError:
            return UNBOUND

    assign = partial(_assign, thing, name, object.__setattr__, object.__delattr__)
    return Binding((id(thing), name), name, get, assign)


PARTIAL_PARTS = "func", "args", "keywords", "__dict__"


def part_of_partial(function: Any, name: str) -> Binding:
    """One of the `PARTIAL_PARTS` of a `functools.partial`."""

    def put(value: object) -> None:
        function.__setstate__(tuple(value if part == name else getattr(function, part) for part in PARTIAL_PARTS))

    return Binding((id(function), name), name, partial(getattr, function, name), put)


def _assign(holder: object, name: str, store: Callable[..., None], delete: Callable[..., None], value: object) -> None:
    if value is UNBOUND:
        delete(holder, name)
    else:
        store(holder, name, value)


class Kind(NamedTuple):
    """How to read and replace all that a kind of container holds. A mapping's contents are its keys, then values."""

    read: Callable[[Any], Contents]
    write: Callable[[Any, Any], None]
    keyed: bool = False


def _mapping(base: Any) -> Kind:
    def write(table: object, contents: tuple[object, ...]) -> None:
        base.clear(table)
        for key, value in entries(contents):
            base.__setitem__(table, key, value)

    return Kind(lambda table: (*base.keys(table), *base.values(table)), write, keyed=True)


def entries(contents: tuple[object, ...]) -> "zip[tuple[Any, Any]]":
    """The (key, value) pairs in the contents of a mapping."""
    half = len(contents) // 2
    return zip(contents[:half], contents[half:], strict=True)


def _collection(base: Any, fill: Callable[[Any, Any], None]) -> Kind:
    def write(things: object, contents: Contents) -> None:
        base.clear(things)
        fill(things, contents)

    return Kind(lambda things: tuple(base.__iter__(things)), write)


def _write_array(held: Any, contents: bytes) -> None:
    del held[:]
    (held.frombytes if isinstance(held, array) else held.extend)(contents)


def _write_ndarray(held: Any, contents: Contents) -> None:
    if isinstance(contents, bytes):
        held[...] = sys.modules["numpy"].frombuffer(contents, held.dtype).reshape(held.shape)
    else:
        for index, item in zip(sys.modules["numpy"].ndindex(held.shape), contents, strict=True):
            held[index] = item


def _refuse(thing: object, _: Contents) -> None:
    raise IllFormed(f"the claim changes {a_kind(thing)} that was made outside it; change a copy")


def _generator(get: Callable[[Any], object], put: Callable[[Any, Any], None]) -> Kind:
    return Kind(lambda source: pickle.dumps(get(source)), lambda source, state: put(source, pickle.loads(state)))


DICT = _mapping(dict)
CONTAINERS: dict[type, Kind] = {
    OrderedDict: _mapping(OrderedDict),
    dict: DICT,
    list: _collection(list, list.extend),
    set: _collection(set, set.update),
    deque: _collection(deque, deque.extend),
}
BUFFER = Kind(bytes, _write_array)
NDARRAY = Kind(lambda held: tuple(held.flat) if held.dtype.hasobject else held.tobytes(), _write_ndarray)
PICKLED = Kind(pickle.dumps, _refuse)
"""An object of a library, whose parts cannot be seen."""
EVICTING_CACHE = Kind(lambda _: (), lambda cached, _: cached.cache_clear())
"""A `functools.lru_cache` with a limit. It cannot be read, and may always be emptied."""


def random_source(thing: object) -> Kind | None:
    """The kind of `thing`, if it is a generator of random numbers that has a state."""
    if isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
        return _generator(random.Random.getstate, random.Random.setstate)
    if (numpy := sys.modules.get("numpy.random")) is None:
        return None
    if isinstance(thing, numpy.RandomState):
        return _generator(numpy.RandomState.get_state, numpy.RandomState.set_state)
    if isinstance(thing, numpy.Generator):
        return _generator(lambda g: g.bit_generator.state, lambda g, state: setattr(g.bit_generator, "state", state))
    return None


def is_picklable(thing: object) -> bool:
    """Whether `PICKLED` can read `thing`."""
    with suppress(Exception):
        return bool(pickle.dumps(thing))
    return False


def inner_dict(thing: object) -> object:
    """The table behind a view of a mapping, or behind `functools.cache`."""
    own = getattr(thing, "__dict__", None)
    return next(part for part in gc.get_referents(thing) if isinstance(part, dict) and part is not own)


class Container(NamedTuple):
    """A container of some `kind`, which is or was copied from the one whose id is `origin`."""

    origin: int
    name: str
    thing: Any
    kind: Kind

    def read(self) -> Contents:
        """What it holds now."""
        return self.kind.read(self.thing)

    def restore(self, contents: Contents) -> None:
        """Make it hold `contents`."""
        if self.kind is EVICTING_CACHE or not identical(self.read(), contents):
            self.kind.write(self.thing, contents)


def identical(a: Contents, b: Contents) -> bool:
    """Whether two contents are the very same things."""
    return a == b if isinstance(a, bytes) else len(a) == len(b) and all(map(is_, a, b))
