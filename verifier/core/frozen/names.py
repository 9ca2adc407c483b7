"""The names that a piece of code mentions."""

import dis
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from verifier.provenance import nested


class Names(NamedTuple):
    """What some code, with the functions defined in it, may read or assign outside its own frame."""

    variables: tuple[str, ...]
    """Of its module."""
    attributes: tuple[str, ...]
    """The attributes that it reads."""
    assigned: tuple[str, ...]
    """The attributes that it assigns."""
    imports: tuple[tuple[str, tuple[str, ...] | None, int], ...]
    """(module, names, level), as `__import__` takes them."""
    writes: bool
    """Whether it assigns or deletes anything but its own local variables and the items of containers."""


@lru_cache(8192)
def names(code: CodeType) -> Names:
    """What `code` mentions."""
    steps = [step for inner in nested(code) for step in dis.get_instructions(inner) if step.opname != "EXTENDED_ARG"]

    def named(*endings: str) -> tuple[str, ...]:
        return tuple({step.argval: None for step in steps if step.opname.endswith(endings)})

    imports = [
        (step.argval, steps[i - 1].argval, steps[i - 2].argval)
        for i, step in enumerate(steps)
        if step.opname == "IMPORT_NAME"
    ]
    assigned = named("STORE_ATTR", "DELETE_ATTR")
    outer = named("STORE_GLOBAL", "DELETE_GLOBAL") or set(named("STORE_DEREF")) & set(code.co_freevars)
    return Names(
        named("_GLOBAL", "LOAD_NAME"),
        named("LOAD_ATTR", "LOAD_SUPER_ATTR", "LOAD_METHOD", "IMPORT_FROM"),
        assigned,
        tuple(imports),
        bool(assigned or outer),
    )
