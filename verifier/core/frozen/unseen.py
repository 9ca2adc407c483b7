"""What may answer otherwise at another call, though nothing in a snapshot has changed. Only what is listed may not."""

from types import ModuleType

from verifier.core.frozen.kinds import words
from verifier.core.frozen.reach import Reach
from verifier.provenance import package

STEADY = words("logging numpy random array _collections contextlib copy types re reprlib json textwrap pprint")
"""Besides those that are `PURE`, the libraries whose answers depend only on arguments, and on their "rand" routines."""


def unseen(reach: Reach) -> list[str]:
    """The names of such things among all that `reach` has met."""
    modules = [x for x in reach.routines if isinstance(x, ModuleType)]
    named = {f"{x.__name__}.{name}" for x in modules for name in reach.attributes.keys() & vars(x).keys()}
    named |= {f"{getattr(x, '__module__', '')}.{getattr(x, '__name__', '')}" for x in reach.routines}
    routines = {name for name in named if package(name) == "sys" or "rand" in name} - {"sys.stdout", "sys.stderr"}
    libraries = {name for name in reach.libraries - STEADY - {"sys"} if not name.startswith("namedtuple_")}
    return [*(name.lstrip(".") for name in reach.unread), *sorted(libraries), *sorted(routines)]
