"""Whose code a function, class or frame is: exactrl's, a library's, or the user's."""

import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from traceback import walk_tb
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Literal

Owner = Literal["exactrl", "library", "user"]

PACKAGE = Path(__file__).parent
OURS = f"{PACKAGE / '_'}"[:-1]
_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_HEAP_TYPE = 1 << 9
_adopted: set[str] = set()


def is_ours(code: CodeType) -> bool:
    """Whether `code` is exactrl's own."""
    return code.co_filename.startswith(OURS)


def package(module: object) -> str:
    """The top package of the module with this name."""
    return str(module).partition(".")[0]


def adopt(namespace: Mapping[str, object]) -> None:
    """Count the package of a claim's module as the user's, even if it is installed among the libraries."""
    if owner(namespace) == "library":
        _adopted.add(package(namespace.get("__name__")))
        _owner.cache_clear()


def owner(namespace: Mapping[str, object]) -> Owner:
    """Whose module has these globals."""
    return _owner(namespace.get("__name__"), namespace.get("__file__"))


@cache
def _owner(name: str | None, file: str | None) -> Owner:
    if file is None:
        return "library" if package(name) in sys.stdlib_module_names or str(name).startswith("namedtuple_") else "user"
    if file.startswith(OURS):
        return "exactrl"
    return "library" if file.startswith(_LIBRARIES) and package(name) not in _adopted else "user"


def class_owner(kind: type) -> Owner:
    """Whose class `kind` is."""
    if not kind.__flags__ & _HEAP_TYPE:
        return "library"
    module = sys.modules.get(kind.__module__)
    return "user" if module is None or kind.__module__ == "builtins" else owner(vars(module))


def is_users(thing: FunctionType | type | ModuleType) -> bool:
    """Whether a function, a class or a module is the user's own."""
    if isinstance(thing, type):
        return class_owner(thing) == "user"
    return owner(vars(thing) if isinstance(thing, ModuleType) else thing.__globals__) == "user"


def nested(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def frames(frame: FrameType | None) -> Iterator[FrameType]:
    """`frame` and its callers."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def place(file: str, line: int | None) -> str:
    """A line of the user's, to put after a message."""
    return f" ({Path(file).name}, line {line})"


@contextmanager
def at_line(file: str, line: int | None = None) -> Iterator[None]:
    """An error in the block is about this line of the user's, unless its traceback has a nearer one."""
    try:
        yield
    except Exception as error:
        if line is not None:
            vars(error).setdefault("users_place", place(file, line))
        raise


def place_of(error: BaseException) -> str:
    """The `place` in the user's code that `error` came from, if any."""
    steps = [step for step in walk_tb(error.__traceback__) if owner(step[0].f_globals) == "user"]
    return place(steps[-1][0].f_code.co_filename, steps[-1][1]) if steps else vars(error).get("users_place", "")


def users_place() -> str:
    """The `place` of the user's code that is running now, if any is."""
    for frame in frames(sys._getframe(1)):
        if owner(frame.f_globals) == "user":
            return place(frame.f_code.co_filename, frame.f_lineno)
        if frame.f_globals.get("__name__") in ("verifier.tracing.tracer", "verifier.tracing.generic.statements"):
            break  # whoever asked for the trace is no part of the claim
    return ""
