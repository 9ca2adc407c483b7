"""Everything mutable that some of the user's functions can reach, however deep or large.

Containers are copied. Functions, classes, modules and objects that may be keys keep their identity, since the machine's
states and letters may be those very objects; what is recorded of them is the value of each variable and attribute.
"""

import builtins
import copy
import dis
import enum
import gc
import importlib
import numbers
import os
import sys
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial, partialmethod, singledispatchmethod
from itertools import chain
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    GenericAlias,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, cast

from verifier.core.frozen import kinds, mutables
from verifier.core.frozen.kinds import ATOMS, PURE
from verifier.core.frozen.mutables import CONTAINERS, UNBOUND, Binding, Container, Kind
from verifier.core.frozen.names import names
from verifier.errors import IllFormed
from verifier.provenance import class_owner, nested, owner, package
from verifier.scalars.tape import Sealed, may_hash, note_concretisation

_BY_ANY_NAME = frozenset(["globals", "eval", "exec", "getattr", "attrgetter", "hasattr", "setattr", "vars", "__dict__"])
_READ_BY_NAME = frozenset(["__doc__", "__total__", "_field_defaults"])
"""What Python keeps in a class, and may be the user's data all the same."""
_CACHED = type(cache(abs))
_VIEWS: dict[type, Callable[[Any], Any]] = {
    MappingProxyType: MappingProxyType,
    **{type(view({})): view for view in (dict.keys, dict.values, dict.items)},
}
_IS = dis.opmap["IS_OP"]
_ITEMS: type = type({}.items())
_DESCRIPTORS = property, cached_property, staticmethod, classmethod, partialmethod, singledispatchmethod


def _is_array(thing: object) -> bool:
    return "numpy" in sys.modules and isinstance(thing, sys.modules["numpy"].ndarray)


class Reach:
    """The `bindings` and `containers` that the roots lead to. With `copying`, the containers are private copies."""

    def __init__(self, copying: bool) -> None:
        self.bindings: list[Binding] = []
        self.values: list[Any] = []
        """For each binding, its value when it was met, or the copy of that."""
        self.containers: list[Container] = []
        self.generators: list[Container] = []
        """Sources of random numbers, which are never copied."""
        self.codes: dict[CodeType, None] = {}
        self.attributes: dict[str, None] = {}
        """The attributes that the `codes` read."""
        self.kept: list[object] = []
        """The objects of exactrl's that were met. They are values already."""
        self.libraries: set[str] = set()
        """The packages, outside `PURE`, of which something was met."""
        self.routines: list[object] = []
        """The functions and classes of libraries that were met."""
        self.unread: list[str] = []
        """The names of the objects that were met whose state can be neither copied nor compared."""
        self.loggers: list[object] = []
        """The objects of the `logging` library that were met."""
        self.writes = self.has_stand_ins = self.has_item_views = False
        self.memos: set[Hashable] = set()
        """The origins of the tables of `functools.cache`, and the names of cached properties."""
        self._copying = copying
        self._images: dict[int, tuple[Any, Any]] = {}
        self._bound: set[Hashable] = set()
        self._waiting: deque[Callable[[], None]] = deque()
        self._assigned: dict[str, None] = {}
        self._modules: list[ModuleType] = []
        self._classes: list[type] = []
        self._functions: list[FunctionType] = []
        self._machines: list[object] = []
        self._instances: list[tuple[object, dict[str, Any]]] = []
        self._iterators: list[str] = []

    def add(self, root: object, name: str) -> Any:
        """Take in all that `root` leads to, and give its copy."""
        image = self._visit(root, name)
        self._finish()
        return image

    def known_by_identity(self) -> Collection[int]:
        """The ids of all that was met, if the code has an `is`."""
        has_is = any(_IS in inner.co_code[::2] for code in self.codes for inner in nested(code))
        return self._images if has_is else ()

    def bind_late(self) -> bool:
        """Take in the names that were unbound and now have a value. Say whether any variable is still unbound."""
        for i, binding in enumerate(self.bindings):
            if self.values[i] is UNBOUND and not self._shadows(binding) and (value := binding.get()) is not UNBOUND:
                self.values[i] = self._late(value, binding.name)
        for thing, table in self._instances:
            for name in vars(thing).keys() & self.attributes.keys() - table.keys():
                if not hasattr(type(thing), name):
                    table[name] = self._late(vars(thing)[name], name)
        self._finish()
        return any(value is UNBOUND for value in self.values)

    def _late(self, value: object, name: str) -> Any:
        if not may_hash():  # a run on stand-ins first uses a machine at another moment than a run on values does
            note_concretisation(f"`{name}` had no value when a machine that reads it was made")
        return self._visit(value, name)

    def _shadows(self, binding: Binding) -> bool:
        """Whether a value for it could change what a lookup already gives."""
        return ("of a class", binding.origin) in self._bound

    def _finish(self) -> None:
        while True:
            while self._waiting:
                self._waiting.popleft()()
            self._open_namespaces()
            if not self._waiting:
                break
        if used := [name for name in self._iterators if not name.startswith(".") or name[1:] in self.attributes]:
            raise IllFormed(f"`{used[0].lstrip('.')}` is an iterator, which one run would use up; make it a tuple")

    def _open_namespaces(self) -> None:
        """Of a module, only what the code names is taken in. A class may gain any attribute that the code names."""
        for module in self._modules:
            table = vars(module)
            every = [] if _BY_ANY_NAME.isdisjoint(self.attributes) else kinds.public_names(table)
            for name in *every, *self.attributes, *self._assigned:
                if name in table or name in self._assigned:
                    self._bind(mutables.variable(table, name))
        by_any_name = not _BY_ANY_NAME.isdisjoint(self.attributes)
        for function in self._functions:
            for name in {"__name__", "__doc__"} & self.attributes.keys() | ({"__dict__"} if by_any_name else set()):
                self._bind(mutables.attribute(function, name))
        for kind in self._classes:
            for name in _READ_BY_NAME & self.attributes.keys() & vars(kind).keys():
                self._bind(mutables.class_attribute(kind, name))
        for space in *self._classes, *(self._modules if by_any_name else ()):
            self._bind(mutables.further_names(space, partial(self._is_hidden, space)))
        for machine in self._machines:  # the user may have given it attributes of their own
            for name in *vars(machine).get("_added", ()), *(x for x in self._assigned if not hasattr(machine, x)):
                self._bind(mutables.attribute(machine, name))
        for kind in self._classes:
            for name in self.attributes | self._assigned:
                inherited = name not in vars(kind) and any(name in vars(base) for base in kind.__mro__)
                if name.startswith("__") or (id(kind), name) in self._bound:
                    continue
                if inherited or name in self._assigned:
                    self._bound.add(("of a class", (id(kind), name)))
                    self._bind(mutables.class_attribute(kind, name))

    def _is_hidden(self, space: object, name: str) -> bool:
        """Whether a name that `space` gains could be read, though it has no binding of its own."""
        if name in kinds.PYTHONS or (id(space if isinstance(space, type) else vars(space)), name) in self._bound:
            return False
        return isinstance(space, type) or name[:2] != "__"

    def _bind(self, binding: Binding) -> None:
        if binding.origin not in self._bound:
            self._bound.add(binding.origin)
            self.bindings.append(binding)
            self.values.append(value := binding.get())
            if type(value) not in ATOMS and value is not UNBOUND:
                self._waiting.append(partial(self._follow, len(self.values) - 1))

    def _follow(self, index: int) -> None:
        self.values[index] = self._visit(self.values[index], self.bindings[index].name)

    def _visit(self, thing: object, name: str) -> Any:
        """The copy of `thing`, which may be filled only later; or `thing` itself."""
        if type(thing) in ATOMS:
            return thing
        if (known := self._images.get(id(thing))) is not None:
            return known[1]
        self._images[id(thing)] = thing, thing
        self.has_item_views |= isinstance(thing, _ITEMS)
        image = self._image(thing, name)
        self._images[id(thing)] = thing, image
        return image

    def _each(self, things: tuple[object, ...], name: str) -> tuple[Any, ...]:
        if (types := set(map(type, things))) <= ATOMS:
            return things
        if types == {tuple} and ATOMS.issuperset(map(type, chain.from_iterable(cast(Any, things)))):  # a table's keys
            return things
        images = tuple([self._visit(thing, name) for thing in things])
        return things if mutables.identical(images, things) else images

    def _uncopied(self, things: tuple[object, ...], name: str) -> None:
        """Take in the parts of something that cannot be given copies of them."""
        if self._each(things, name) is not things:
            self.unread.append(name)

    def _image(self, thing: Any, name: str) -> Any:
        kind = type(thing)
        if kind is tuple:
            return self._each(thing, name)
        if thing is os or thing is os.environ or thing is os.getenv:
            self._bind(mutables.attribute(os.environ, "_data"))
        if kind is FunctionType:
            self._function(thing)
        elif kind in CONTAINERS:
            return self._container(
                thing, kind(maxlen=thing.maxlen) if kind is deque else kind(), CONTAINERS[kind], name
            )
        elif isinstance(thing, Sealed):
            self.has_stand_ins = True
        elif isinstance(thing, ModuleType):
            self._module(thing)
        elif isinstance(thing, type):
            self._class(thing)
        elif kind in (MethodType, BuiltinMethodType, MethodWrapperType, partial, _CACHED) or kind in _VIEWS:
            return self._wrapper(thing, name)
        elif isinstance(thing, _DESCRIPTORS):
            return self._descriptor(thing, name)
        else:
            return self._object(thing, name)
        return thing

    def _descriptor(self, thing: Any, name: str) -> object:
        """A method's wrapper, or one like it around the copies of its parts."""
        kind, keywords = type(thing), getattr(thing, "keywords", {})
        if kind is property:
            parts = thing.fget, thing.fset, thing.fdel
        else:
            parts = tuple(getattr(thing, part) for part in ("fget", "fset", "func", "__func__") if hasattr(thing, part))
            parts += (*getattr(thing, "args", ()), *keywords.values())
        if (images := self._each(parts, name)) is parts:
            return thing
        if kind not in (property, staticmethod, classmethod, partialmethod):
            self.unread.append(name)
            return thing
        cut = len(images) - len(keywords)
        return kind(*images[:cut], **dict(zip(keywords, images[cut:], strict=True)))

    def _function(self, function: FunctionType) -> None:
        code, namespace = function.__code__, function.__globals__
        cells = map(mutables.cell, function.__closure__ or (), code.co_freevars)
        if (whose := owner(namespace)) != "user":
            self._routine(function) if whose == "library" else self.kept.append(function)
            for held in cells:  # it may wrap a function of the user's
                if callable(value := held.get()) and self._visit(value, held.name) is not value:
                    self._bind(held)
            is_generated = str(namespace.get("__name__")).startswith("namedtuple_")  # with the user's defaults
            if is_generated and self._visit(function.__defaults__, "a default") is not function.__defaults__:
                self._bind(mutables.attribute(function, "__defaults__"))
            self._uncopied(tuple(getattr(function, "registry", {}).values()), function.__name__)
            return
        mentioned = names(code)
        self.codes[code] = None
        self.writes |= mentioned.writes
        self.attributes.update(dict.fromkeys(mentioned.attributes))
        self._assigned.update(dict.fromkeys(mentioned.assigned))
        for held in cells:
            self._bind(held)
        for name in mentioned.variables:
            if name in namespace or not hasattr(builtins, name):
                self._bind(mutables.variable(namespace, name))
            elif name in kinds.IMPURE_BUILTINS or name in _BY_ANY_NAME:
                self.libraries.update(["builtins"] * (name in kinds.IMPURE_BUILTINS))
                self.attributes[name] = None
                for other in kinds.public_names(namespace) if name in ("globals", "eval", "exec") else ():
                    self._bind(mutables.variable(namespace, other))
        for part in "__defaults__", "__kwdefaults__":
            defaults = getattr(function, part)
            if defaults:
                self._visit(defaults, f"a default argument of {function.__name__}")
                self._bind(mutables.attribute(function, part))
        self._functions.append(function)
        if vars(function) or mentioned.assigned:
            self._bind(mutables.attribute(function, "__dict__"))
        for module, wanted, level in mentioned.imports:
            with suppress(ImportError):
                load = cast(Any, function).__builtins__["__import__"]  # mypy's cache loses this attribute
                self._visit(load(module, namespace, None, wanted, level), module)

    def _routine(self, routine: object) -> None:
        self.routines.append(routine)
        home = getattr(routine, "__globals__", {}).get("__name__") or getattr(routine, "__module__", None)
        self.libraries.update({package(home or "builtins")} - PURE)

    def _module(self, module: ModuleType) -> None:
        if (whose := owner(vars(module))) == "user":
            self._modules.append(module)
        elif whose == "library":
            self.routines.append(module)
            self.libraries.update({name := package(module.__name__)} - PURE)
            if name in ("random", "numpy"):  # their functions share one source of random numbers
                source = importlib.import_module(name.replace("numpy", "numpy.random"))
                self._visit(source.random.__self__, source.__name__)

    def _class(self, kind: type) -> None:
        if (whose := class_owner(kind)) == "library":
            self._routine(kind)
        for base in (*kind.__bases__, type(kind)) if whose == "user" else ():
            if class_owner(base) == "user" or package(base.__module__) not in PURE:
                self._visit(base, base.__name__)
        if whose == "user":
            self._classes.append(kind)
            self.writes = True  # its objects may be arguments, and be changed
            for name, part in list(vars(kind).items()):
                is_kept = name in kinds.BOOKKEEPING or (issubclass(kind, enum.Enum) and name[0] == "_" == name[-1])
                if isinstance(part, (FunctionType, *_DESCRIPTORS)) and is_kept:
                    self._waiting.append(partial(self._visit, part, name))
                elif not (is_kept or isinstance(part, MemberDescriptorType) or kinds.is_pythons(name, part)):
                    self._bind(mutables.class_attribute(kind, name))

    def _wrapper(self, thing: Any, name: str) -> Any:
        """Something that leads to something else: a bound method, a partial function, a view or a cache."""
        kind = type(thing)
        if kind is _CACHED:
            return self._cached(thing, name)
        if kind in _VIEWS:
            table = next(iter(gc.get_referents(thing)))
            return thing if (image := self._visit(table, name)) is table else _VIEWS[kind](image)
        if kind is partial:
            self._partial(thing, name)
            return thing
        if kind is BuiltinMethodType and isinstance(thing.__self__, ModuleType | None):
            self._routine(thing)
            return thing
        if getattr(thing, "__name__", "").startswith("__"):  # such as `(7).__eq__`, which tests its argument's type
            self.routines.append(thing)
        holder = self._visit(thing.__self__, name)
        if kind is not MethodType:
            return thing if holder is thing.__self__ else getattr(holder, thing.__name__)
        function = self._visit(thing.__func__, name)
        return thing if holder is thing.__self__ and function is thing.__func__ else MethodType(function, holder)

    def _partial(self, function: Any, name: str) -> None:
        """A user can change the keywords and the attributes of their own."""
        is_own = not isinstance(function.func, FunctionType) or owner(function.func.__globals__) != "exactrl"
        for part in mutables.PARTIAL_PARTS:
            value = getattr(function, part)
            if isinstance(value, dict) and not is_own and not value:
                continue
            if self._visit(value, name) is not value or isinstance(value, dict):
                self._bind(mutables.part_of_partial(function, part))

    def _cached(self, cached: Any, name: str) -> Any:
        """A `functools` cache. A copy has a table of its own, so that no answer outlives what it read."""
        function, settings = self._visit(cached.__wrapped__, name), cached.cache_parameters()
        if isinstance(function, FunctionType) and owner(function.__globals__) != "user":
            return cached
        twin = lru_cache(**settings)(function) if self._copying else cached
        for part in kinds.public_names(vars(cached)):
            if part != "cache_parameters":
                setattr(twin, part, getattr(cached, part))
                self._bind(mutables.attribute(twin, part))
        if settings["maxsize"] is None:
            self._container(mutables.inner_dict(cached), mutables.inner_dict(twin), mutables.DICT, name)
            self.memos.add(self.containers[-1].origin)
        else:
            self.containers.append(Container(id(cached), name, twin, mutables.EVICTING_CACHE))
        return twin

    def _container(self, thing: object, empty: object, kind: Kind, name: str, attributes: bool = False) -> Any:
        twin = empty if self._copying else thing

        def fill() -> None:
            contents = kind.read(thing)
            if not isinstance(contents, bytes):
                keys = contents[: len(contents) // 2 if kind.keyed else len(contents) * isinstance(thing, set)]
                self._each(keys, name)  # a key keeps its identity
                if attributes:
                    values = tuple(self._visit(value, f".{key}") for key, value in mutables.entries(contents))
                else:
                    values = self._each(contents[len(keys) :], name)
                contents = keys + values
            if twin is not thing and kind is not mutables.PICKLED:
                kind.write(twin, contents)

        self.containers.append(Container(id(thing), "" if attributes else name.lstrip("."), twin, kind))
        self._waiting.append(fill)
        return twin

    def _object(self, thing: object, name: str) -> object:
        kind = type(thing)
        whose, library = class_owner(kind), package(kind.__module__)
        if whose == "exactrl":
            self.kept.append(thing)
            self._machines.append(thing) if hasattr(kind, "_machinery") else self._strays(thing)
            items = tuple(thing) if isinstance(thing, tuple) else ()
            self._uncopied((*items, *getattr(kind, "leads_to", lambda _: ())(thing)), name)
        elif whose == "user":
            self._visit(kind, kind.__name__)
            if _is_array(thing) and not getattr(thing, "__dict__", None):
                return self._array(thing, name)
            self.unread += [name] * kinds.has_hidden_parts(kind)
            return self._instance(thing, name)
        elif source := mutables.random_source(thing):
            self.libraries.add(library)
            self.generators.append(Container(id(thing), name.lstrip("."), thing, source))
        elif isinstance(thing, (*CONTAINERS, tuple, frozenset)) or (
            library in kinds.TRANSPARENT and kinds.has_parts(thing)
        ):
            return self._instance(thing, name)
        elif isinstance(thing, array | bytearray):
            return self._container(thing, thing[:0], mutables.BUFFER, name)
        elif _is_array(thing):
            return self._array(thing, name)
        elif isinstance(thing, Iterator) and not hasattr(thing, "write"):
            self._iterators.append(name)
            self.unread.append(name)
        else:
            return self._opaque(thing, name, library)
        return thing

    def _array(self, thing: Any, name: str) -> object:
        return self._container(thing, thing.copy() if self._copying else None, mutables.NDARRAY, name)

    def _opaque(self, thing: object, name: str, library: str) -> object:
        """A library's object. It is copied, or is known to be a value, or else is `unread`."""
        self.libraries.update({library} - PURE)
        if library == "typing":
            self._uncopied(getattr(thing, "__metadata__", ()), name)
        is_known = library in kinds.UNCOPIED or isinstance(thing, numbers.Number | enum.Enum)
        if callable(thing) and not is_known:
            self.routines.append(thing)
            self._uncopied(tuple(filter(callable, getattr(thing, "__dict__", {}).values())), name)
        if (type(thing).__hash__ is None or not (is_known or callable(thing))) and mutables.is_picklable(thing):
            return self._container(thing, copy.deepcopy(thing) if self._copying else None, mutables.PICKLED, name)
        if library == "logging":
            self._strays(thing)
            self.loggers.append(thing)
        elif not kinds.is_value(thing):
            self.unread.append(name)
        return thing

    def _strays(self, thing: object) -> None:
        """Take in the attributes that the user has given to an object of a class that is not theirs."""
        for name in getattr(thing, "__dict__", {}).keys() - kinds.own_names(type(thing)):
            self._bind(mutables.attribute(thing, name))

    def _instance(self, thing: Any, name: str) -> object:
        """An object that is made of attributes, and perhaps is a container too."""
        kind, twin = type(thing), thing
        base: Any = next((base for base in CONTAINERS if isinstance(thing, base)), None)
        if isinstance(thing, tuple | frozenset):
            if (images := self._each(parts := tuple(thing), name)) is not parts and isinstance(thing, tuple):
                twin = tuple.__new__(kind, images)
        elif base is not None:
            empty = base.__new__(kind)
            if base is deque:
                deque.__init__(empty, (), thing.maxlen)
            elif isinstance(thing, defaultdict):
                defaultdict.__init__(empty, self._visit(thing.default_factory, name))
            twin = self._container(thing, empty, CONTAINERS[base], name)
        elif self._copying and kind.__hash__ is None:
            with suppress(TypeError):
                twin = (SimpleNamespace if isinstance(thing, SimpleNamespace) else object).__new__(kind)
        self._images[id(thing)] = thing, twin
        self._waiting.append(partial(self._parts, thing, twin))
        return twin

    def _parts(self, thing: Any, twin: Any) -> None:
        slots, table = kinds.slots_of(type(thing)), getattr(thing, "__dict__", None)
        if isinstance(thing, GenericAlias):  # such as list[int]: it shows its class's attributes as its own
            self._each((thing.__origin__, *thing.__args__), "")
            return
        bindings = [mutables.attribute(thing, name, slot) for name, slot in slots.items()]
        self.memos.update(kinds.cached_properties(type(thing)))
        if twin is thing and kinds.is_frozen(type(thing)):
            parts = *(binding.get() for binding in bindings), *(table or {}).values()
            if self._each(parts, type(thing).__name__) is parts:
                return
        if twin is thing and class_owner(type(thing)) == "user" and not isinstance(thing, enum.Enum | tuple):
            self._bind(mutables.attribute(thing, "__class__"))
        for binding in bindings:
            if twin is not thing:
                value, binding = binding.get(), mutables.attribute(twin, binding.name, slots[binding.name])
                if value is not UNBOUND:
                    binding.set(value)
            self._bind(binding)
        if table is not None:
            own = {name: table[name] for name in getattr(type(thing), "_machinery", ()) if name in table}
            self._images.update({id(part): (part, part) for part in own.values() if not callable(part)})
            private = self._container(table, {} if twin is thing else vars(twin), mutables.DICT, "", attributes=True)
            self._images[id(table)] = table, private
            if self._copying:
                self._instances.append((thing, private))
            if self._copying and twin is thing:
                self._bind(mutables.attribute(thing, "__dict__"))
