"""The places in a function's bytecode at which it could tell a stand-in from a real value, unnoticed.

Each comes with the expressions that give its operands, so that they can be looked up when it runs.
"""

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, Literal, NamedTuple

from verifier.core.canonical import is_numeral
from verifier.core.frozen.kinds import words
from verifier.provenance import nested

BLIND = frozenset(["type", "isinstance", "id", "callable", "hasattr", "getattr", "dir", "vars", "is_", "is_not"])
"""The names of the functions that answer a question about an object without asking it."""
_ARITHMETIC = "add", "sub", "mul", "truediv", "floordiv", "mod", "divmod", "pow", "lshift", "rshift", "and", "or", "xor"
ONE_SIDED = frozenset(
    [f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "instancecheck")]
    + [f"__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")]
)
"""The methods that, called by name, answer for their argument without asking it. An operator would ask it next."""
_HARMLESS = words("init new init_subclass post_init setattr getitem setitem contains build_class import name qualname")
_LISTING = words("dict list tuple set frozenset sorted enumerate zip len map filter reversed")
_IDLE = ("EXTENDED_ARG", "NOP", "NOT_TAKEN", "KW_NAMES", "RESUME")
_CALL = "PRECALL" if "PRECALL" in dis.opmap else "CALL"


class Op(NamedTuple):
    """One step of a stack machine, the same in every version of Python. `effect` is on the height of the stack."""

    kind: Literal["local", "global", "constant", "attribute", "item", "null", "other", "jump"]
    argument: Any
    effect: int
    offset: int = 0


Expression = tuple[Op, ...] | None
"""None if it has a branch in it, or was computed earlier."""
_NONE: Expression = (Op("constant", None, 1),)


class Site(NamedTuple):
    """An instruction to watch. The operands of a "call" are the function and then its arguments."""

    kind: Literal["is", "call", "blind call", "type", "shape", "attribute", "special", "handled", "numeral", "view"]
    operands: tuple[Expression, ...] = ()
    name: str = ""


def _ops(step: dis.Instruction) -> Iterator[Op]:
    name, argument = step.opname, step.argval
    if name in _IDLE:
        return
    if step.opcode in dis.hasjrel or step.opcode in dis.hasjabs:
        yield Op("jump", None, 0)
    elif name == "STORE_FAST_LOAD_FAST":
        yield from (Op("other", name, -1), Op("local", argument[1], 1))
    elif name.startswith("LOAD_FAST") or name == "LOAD_DEREF":
        yield from (Op("local", one, 1) for one in (argument if isinstance(argument, tuple) else [argument]))
    elif name in ("LOAD_CONST", "LOAD_SMALL_INT"):
        yield Op("constant", argument, 1)
    elif name == "LOAD_COMMON_CONSTANT":
        yield Op("constant", vars(dis)["_common_constants"][step.arg], 1)
    else:
        effect = dis.stack_effect(step.opcode, step.arg)
        if name in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield Op("global" if name == "LOAD_GLOBAL" else "local", argument, effect)
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            yield Op("attribute", argument, effect)
        elif name == "BINARY_SUBSCR" or (name == "BINARY_OP" and step.argrepr == "[]"):
            yield Op("item", None, effect)
        else:
            yield Op("jump" if name in ("COPY", "SWAP") else "null" if name == "PUSH_NULL" else "other", name, effect)


def _operands(before: list[Op], heights: list[int]) -> tuple[Expression, ...]:
    """The expressions at the end of `before` that leave these many values each on the stack."""
    found: list[Expression] = []
    end = len(before)
    for height in reversed(heights):
        start, net = end, 0
        while net < height and start and before[start - 1].kind != "jump":
            start -= 1
            net += before[start].effect
        if net != height:
            return (None,) * (len(heights) - len(found)) + tuple(reversed(found))
        found.append(tuple(op for op in before[start:end] if op.kind != "null"))
        end = start
    return tuple(reversed(found))


@lru_cache(8192)
def sites(code: CodeType) -> dict[int, Site]:
    """The sites of `code`, by the offset of their instruction."""
    steps, found = list(dis.get_instructions(code)), {}
    blind = {_start(step) for step in steps if step.opname.startswith("LOAD_") and _is_blind(step)}
    before, listed = list[Op](), set[int]()
    for index, step in enumerate(steps):
        if step.is_jump_target:
            before.append(Op("jump", None, 0))
        if site := _site(step, before, _start(step) in blind, steps[index + 1 : index + 2]):
            found[step.offset] = site
            if steps[index - 1].opname == "EXTENDED_ARG":
                found[steps[index - 1].offset] = site
        listed.update(_last_attribute(given) for given in _gone_through(step, steps[index - 1], site, before))
        before += (op._replace(offset=step.offset) for op in _ops(step))
    # Asked whether it holds a stand-in, a view of a dict's items says no, since that is no tuple.
    views = {id(site) for site in found.values() if site.name == "items"} - {id(found.get(at)) for at in listed}
    return {offset: Site("view") if id(site) in views else site for offset, site in found.items()}


def _gone_through(
    step: dis.Instruction, previous: dis.Instruction, site: Site | None, before: list[Op]
) -> tuple[Expression, ...]:
    """The operands that `step` only goes through."""
    if step.opname in ("GET_ITER", "LIST_EXTEND", "UNPACK_SEQUENCE"):
        return _operands(before, [1])
    function, *given = site.operands if site and site.kind == "call" else [None]
    name = function[0].argument if function and len(function) == 1 and function[0].kind == "global" else None
    has_keywords = step.opname == "CALL_KW" or previous.opname == "KW_NAMES"
    if name in ("max", "min"):  # of several arguments it gives one back
        return tuple(given[:1]) if step.arg == 1 + has_keywords else ()
    return tuple(given) if name in _LISTING and not (has_keywords and name == "dict") else ()


def _last_attribute(expression: Expression) -> int:
    """The offset of the method that `expression` ends by calling with no arguments, or else −1."""
    ops = (expression or ())[: -1 - (_CALL != "CALL")]
    return ops[-1].offset if ops and ops[-1].kind == "attribute" else -1


def is_special(name: str) -> bool:
    """Whether `name` is that of a special method that may look at an object without asking it."""
    return name.startswith("__") and name.endswith("__") and name.strip("_") not in _HARMLESS


def _is_blind(step: dis.Instruction) -> bool:
    return step.opname != "LOAD_CONST" and isinstance(step.argval, str) and step.argval in BLIND


def _start(step: dis.Instruction) -> tuple[int | None, int | None] | None:
    return step.positions and (step.positions.lineno, step.positions.col_offset)


def _is_numeral(operand: Expression) -> bool:
    """Whether `operand` is written as the text of a number, or as several constants with one among them."""
    if operand is None or len(operand) != 1 or operand[0].kind != "constant":
        return False
    written = operand[0].argument
    return any(map(is_numeral, written if isinstance(written, tuple | frozenset) else [written]))


def _unpacked_call(step: dis.Instruction, before: list[Op]) -> tuple[Expression, ...]:
    """The operands of f(*args, **options), which leaves one value in their place."""
    return _operands(before, [2] + [1] * (-1 - dis.stack_effect(step.opcode, step.arg)))


def _site(step: dis.Instruction, before: list[Op], blind: bool, after: list[dis.Instruction]) -> Site | None:
    name = step.opname
    if name == "IS_OP":
        # From Python 3.14, the compiler itself tests whether `tuple`, `all` and the like are the built-in ones.
        compilers = before[-1].kind == "constant" and callable(before[-1].argument)
        return None if compilers else Site("is", _operands(before, [1, 1]))
    if name in ("COMPARE_OP", "CONTAINS_OP") and any(map(_is_numeral, operands := _operands(before, [1, 1]))):
        return Site("numeral", operands)
    if name.startswith("POP_JUMP") and name.endswith("NONE"):
        return Site("is", (*_operands(before, [1]), _NONE))
    if name in (_CALL, "CALL_KW"):
        operands = _operands(before, [2] + [1] * ((step.arg or 0) + (name == "CALL_KW")))
        return Site("blind call" if blind and operands[0] is None else "call", operands)
    if name == "CALL_FUNCTION_EX":
        return Site("blind call") if blind else Site("call", _unpacked_call(step, before))
    if name in ("LOAD_ATTR", "LOAD_METHOD") and step.argval == "__class__":
        return Site("type", _operands(before, [1]))
    if name in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in ONE_SIDED:
        return Site("blind call")
    if name in ("LOAD_ATTR", "LOAD_METHOD") and is_special(step.argval):
        return Site("special")
    if name in ("LOAD_ATTR", "LOAD_METHOD"):
        return Site("attribute", _operands(before, [1]), step.argval)
    text = step.argval if name == "LOAD_CONST" and type(step.argval) is str else ""
    if text == "items" and any(op.argument in ("getattr", "methodcaller") for op in before if op.kind != "constant"):
        return Site("view")
    if text in ONE_SIDED or text.startswith("__class__"):
        return Site("blind call")
    if name == "MATCH_CLASS":
        return Site("type", _operands(before, [1, 1, 1])[:1])
    if name in ("MATCH_SEQUENCE", "MATCH_MAPPING"):
        return Site("shape", _operands(before, [1]))
    if name == "POP_EXCEPT" and not (after and after[0].opname == "RERAISE"):
        return Site("handled")
    return None


@lru_cache(8192)
def guarded(code: CodeType) -> frozenset[int]:
    """The offsets of `code` at which it may catch an exception."""
    if all(site.kind != "handled" for site in sites(code).values()):
        return frozenset()
    steps = dis.Bytecode(code)
    handlers = {step.offset for step in steps if step.opname == "PUSH_EXC_INFO"}
    entries = (entry for entry in vars(steps)["exception_entries"] if entry.target in handlers)
    return frozenset(offset for entry in entries for offset in range(entry.start, entry.end))


@lru_cache(8192)
def is_suspect(code: CodeType) -> bool:
    """Whether `code`, or a function defined in it, has a site other than a plain call or attribute."""
    return any(
        not {*BLIND, "evaluate"}.isdisjoint(inner.co_names)
        or any(site.kind not in ("call", "attribute") for site in sites(inner).values())
        for inner in nested(code)
    )
