"""Where a stand-in may show as "?": in text that goes to `print` or to a logger, and nowhere else."""

import dis
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from math import inf
from types import CodeType, FrameType

from verifier.provenance import frames, owner, package

_PREFIXES = "PRECALL", "KW_NAMES", "EXTENDED_ARG", "NOP"
_JOINS = "FORMAT_", "CONVERT_VALUE", "BUILD_STRING", "BUILD_TUPLE", "BUILD_LIST"


def is_printing(frame: FrameType | None) -> bool:
    """Whether the text that `frame` makes can only be printed or logged by the user's code."""
    for caller in frames(frame):
        if package(caller.f_globals.get("__name__")) == "logging":
            return True
        if (whose := owner(caller.f_globals)) == "exactrl":
            return False
        if whose == "user" and caller.f_code.co_name not in ("__repr__", "__str__"):
            return "print" not in caller.f_globals and caller.f_lasti in _in_print(caller.f_code)
    return False


@cache
def _in_print(code: CodeType) -> frozenset[int]:
    """The offsets, in `code`, whose results go to `print` alone, unless that writes to a file that could be read."""
    offsets: set[int] = set()
    opened: dict[object, int] = {}
    for index, step in enumerate(steps := list(dis.get_instructions(code))):
        start = step.positions and (step.positions.lineno, step.positions.col_offset)
        if step.opname == "LOAD_GLOBAL" and step.argval == "print":
            opened[start] = index
        elif step.opname.startswith("CALL") and start in opened:
            call = steps[opened.pop(start) : index + 2]
            named = [code.co_consts[x.arg or 0] for x in call[:-1] if x.opcode in dis.hasconst]
            to_file = any(type(words) is tuple and "file" in words for words in named)
            if not to_file or any(x.argval in ("stdout", "stderr") for x in call[:-1]):
                offsets.update(_only_joined(call))
    return frozenset(offsets)


def _only_joined(call: Sequence[dis.Instruction]) -> Iterator[int]:
    """The offsets of those steps of a `call` whose results it alone takes, joined to other text at most.

    The last item is the step after the call. Going back, `taken` is the lowest place on the stack that another step
    goes on to take.
    """
    height, taken, is_safe = 0, inf, True
    for step, following in reversed(list(pairwise(call))):
        if step.opcode in dis.hasjrel:
            return
        if step is not call[-2] and step.opname not in _PREFIXES:
            is_safe = height < taken
            joins = step.opname.startswith(_JOINS) or (step.opname == "BINARY_OP" and step.argrepr in ("+", "%"))
            taken = inf if is_safe and joins else min(taken, height)
        if is_safe:
            yield from range(step.offset, following.offset)
        height -= dis.stack_effect(step.opcode, step.arg)
