"""What may answer otherwise at another call, though nothing in a snapshot has changed. Only what is listed may not."""

import logging
import sys
from io import StringIO
from types import ModuleType

from verifier.core.frozen.kinds import MAKING, words
from verifier.core.frozen.reach import Reach
from verifier.provenance import class_owner, package

STEADY = words("logging numpy random array _collections contextlib copy types re reprlib json textwrap pprint")
"""Besides those that are `PURE`, the libraries whose answers depend only on arguments, and on their "rand" routines."""
_SHARED = "rand", "et_context", "Dummy"
"""What is in the names of the routines of such libraries that read or set a state of theirs."""
_BY_NAME = words("getChild getChildren manager")
"""What leads from a logger to others than its ancestors."""


def unseen(reach: Reach) -> list[str]:
    """The names of such things among all that `reach` has met."""
    modules = [x for x in reach.routines if isinstance(x, ModuleType)]
    named = {f"{x.__name__}.{name}" for x in modules for name in reach.attributes.keys() & vars(x).keys()}
    named |= {f"{getattr(x, '__module__', '')}.{getattr(x, '__name__', '')}" for x in reach.routines}
    routines = {name for name in named if package(name) == "sys" or any(word in name for word in _SHARED)}
    routines -= {"sys.stdout", "sys.stderr"}
    libraries = {name for name in reach.libraries - STEADY - {"sys"} if not name.startswith("namedtuple_")}
    libraries |= {"logging"} if "logging" in reach.libraries and not _logs_go_one_way(reach) else set()
    routines |= {"__subclasses__"} & reach.attributes.keys()
    routines |= {"dataclasses.fields"} & named if "metadata" in reach.attributes else set()
    if any("__setattr__" in code.co_names and code.co_name not in MAKING for code in reach.codes):
        routines.add("__setattr__")  # it can change a frozen dataclass
    return [*(name.lstrip(".") for name in reach.unread), *sorted(libraries), *sorted(routines)]


def _logs_go_one_way(reach: Reach) -> bool:
    """Whether nothing that is logged can come back to a claim, through a filter or a handler of its own."""
    met = [getattr(x, "logger", x) for x in reach.loggers]  # an adapter has one
    if (
        any(x is logging or getattr(x, "__module__", None) == "logging" for x in reach.routines)
        or _BY_NAME & reach.attributes.keys()
    ):
        met += logging.root, *logging.root.manager.loggerDict.values()
    loggers = [x for x in met if isinstance(x, logging.Logger)]
    for logger in loggers:
        loggers += [logger.parent] if logger.parent else []
    return not any(x.filters for x in loggers) and all(_is_one_way(handler) for x in loggers for handler in x.handlers)


def _is_one_way(handler: logging.Handler) -> bool:
    if handler.filters or "user" in map(class_owner, (type(handler), type(handler.formatter))):
        return False
    if package(type(handler).__module__) != "logging":  # a host's, such as pytest's
        return True
    stream = getattr(handler, "stream", None)
    is_standard = stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)
    return isinstance(handler, logging.NullHandler) or (is_standard and not isinstance(stream, StringIO))
