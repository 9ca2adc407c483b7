"""Whether code can be trusted to treat an opaque value as it would treat any other.

An opaque value notices when it is compared, hashed or printed. It cannot notice `is`, `type`, `isinstance`, a handler
that swallows an error, a walk over the list of branches, or state kept outside the call. So a claim's body, and all
the user's code that it can reach, is read before induction is tried. What is not known to be harmless stops it.
"""

import builtins
import dis
import enum
import inspect
import itertools
import math
import numbers
from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from verifier.core.code import codes, in_package, is_ours, is_users
from verifier.language.claim import Claim

_BUILTINS = """abs all any bool dict divmod enumerate filter frozenset int len list map max min pow range reversed set
    sorted str sum tuple zip ValueError NotImplementedError AssertionError"""
HARMLESS = [*map(vars(builtins).get, _BUILTINS.split()), Fraction, math.prod, itertools.product, itertools.combinations]
_ATTRIBUTES = """environment policy discount real function distribution kernel horizon history choice action observation
    reward fresh reward_map actions observations rewards assume cite but shown memory chance then map implies includes
    geometric sequence by_age always uniform stationary steps items keys values get index count"""
ATTRIBUTES = frozenset(_ATTRIBUTES.split())
OPCODES = {
    "IS_OP": "uses `is`",
    "_NONE": "tests for None",
    "MATCH_": "matches on a type or a shape",
    "IMPORT_": "imports while it runs",
    "PUSH_EXC_INFO": "handles exceptions",
    "STORE_GLOBAL": "changes a global",
    "DELETE_": "deletes something",
    "STORE_ATTR": "changes an object",
    "STORE_SUBSCR": "changes a container",
    "STORE_SLICE": "changes a container",
    "LOAD_BUILD_CLASS": "defines a class",
}


_CACHES = ("captured", "derived", "_rows")


def flaws(*roots: Any) -> list[str]:
    """Each reason why the code that `roots` can reach is not to be trusted with opaque values."""
    reader = _Reader()
    for root in roots:
        reader.value(tuple(root.values()) if isinstance(root, Mapping) else root, "the claim")
    for entry in reader.met:
        reader.read(*entry)
    return reader.flaws


def impurity(*roots: Any) -> str:
    """The first of the `flaws`; empty if there is none."""
    return next(iter(flaws(*roots)), "")


class _Reader:
    def __init__(self) -> None:
        self.flaws: list[str] = []
        self.met: list[tuple[Any, str, bool]] = []
        self._seen: set[tuple[int, bool]] = set()

    def value(self, thing: Any, user: str, trusted: bool = False) -> None:
        """Note something that the function `user` can reach. Inside our own objects, containers are `trusted`."""
        if (id(thing), trusted) in self._seen or any(thing is harmless for harmless in HARMLESS):
            return
        if thing is None or thing is ... or isinstance(thing, str | bytes | range | numbers.Number | enum.Enum | Claim):
            return
        self._seen.add((id(thing), trusted))
        self.met.append((thing, user, trusted))

    def read(self, thing: Any, user: str, trusted: bool) -> None:
        """Check one thing that was met, and note what it leads to."""
        if isinstance(thing, FunctionType):
            self._function(thing)
        elif isinstance(thing, partial):
            self.value((thing.func, thing.args, *thing.keywords.values()), user, trusted)
        elif isinstance(thing, MethodType):
            self.value((thing.__func__, thing.__self__), user, trusted)
        elif isinstance(thing, tuple | frozenset | list | set | dict):
            if not trusted and not isinstance(thing, tuple | frozenset):
                self.flaws.append(f"{user} uses a {type(thing).__name__} that may change")
            if is_users(type(thing)):
                self.value(type(thing), user)
            for item in itertools.chain(thing, thing.values() if isinstance(thing, dict) else ()):
                self.value(item, user, trusted)
        elif isinstance(thing, type | ModuleType) or type(thing).__module__ == "typing":
            if not (in_package(thing) or getattr(thing, "__module__", None) in ("typing", "collections.abc")):
                self.flaws.append(f"{user} uses `{getattr(thing, '__name__', 'a type')}`")
        elif in_package(type(thing)):
            held = inspect.getattr_static(thing, "__dict__", None) and vars(thing)
            self.value([part for name, part in (held or {}).items() if name not in _CACHES], user, True)
        elif not (
            type(thing) is object
            or (trusted and (not callable(thing) or isinstance(getattr(thing, "__self__", None), dict)))
        ):
            name = getattr(thing, "__name__", None)
            self.flaws.append(
                f"{user} uses `{name}`" if name else f"{user} uses a {type(thing).__name__} that may change"
            )

    def _function(self, function: FunctionType) -> None:
        ours, name = is_ours(function.__code__), f"`{function.__name__.strip('<>')}`"
        cells = [cell for cell in function.__closure__ or () if cell != type(cell)()]
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        for held in *(cell.cell_contents for cell in cells), *defaults:
            self.value(held, name, trusted=ours)
        if not ours:
            for code in codes(function.__code__):
                self._code(code, function.__globals__)

    def _code(self, code: CodeType, scope: dict[str, Any]) -> None:
        name = f"`{code.co_name.strip('<>')}`"
        module = None
        for instruction in dis.get_instructions(code):
            op, argument = instruction.opname, instruction.argval
            is_attribute = op in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
            if flaw := next((words for part, words in OPCODES.items() if part in op), None):
                self.flaws.append(f"{name} {flaw}")
            if op == "STORE_DEREF" and argument in code.co_freevars:
                self.flaws.append(f"{name} changes a variable outside it")
            if module is not None and not is_attribute and op != "EXTENDED_ARG":
                self.flaws.append(f"{name} passes the module {module.__name__} around")
            if op in ("LOAD_GLOBAL", "LOAD_NAME") or (is_attribute and module is not None):
                held = getattr(module, argument, None) if module else scope.get(argument, vars(builtins).get(argument))
                module = held if isinstance(held, ModuleType) else None
                self.value(None if module else held, name)
            elif is_attribute and argument not in ATTRIBUTES:
                self.flaws.append(f"{name} uses the attribute `{argument}`")
