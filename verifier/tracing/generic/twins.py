"""Twins of the user's functions, in which `len(h)` and `(*h, step)` also work on a history of any length.

Python insists that `len` gives a plain integer and that `*h` lists the items, so no stand-in can take part in either.
A twin is compiled from the same source, with those two forms turned into calls. On ordinary values it does what the
original does. A function whose source is gone or has changed has no twin, and a stand-in then refuses both forms.
"""

import ast
import dis
import gc
import linecache
import warnings
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache
from types import CodeType, FunctionType, ModuleType

from verifier.core.recipe import Recipe
from verifier.provenance import is_users, nested
from verifier.tracing.generic.reals import Whole
from verifier.tracing.generic.sequences import Sequence

_PLACEHOLDER = "the calls of a twin"
MAX_OBJECTS = 20_000
"""How many objects are searched for functions. One that is missed has no twin."""


class Calls:
    """What a twin calls in place of the two forms."""

    @staticmethod
    def length(function: Callable[[Sized], object], sized: Sized) -> object:
        """`function(sized)`, where the function is called `len`."""
        if function is not len or not isinstance(sized, Sequence):
            return function(sized)
        size = sized.length()
        return Whole(size.multiples, size.constant, Recipe("abs", (sized,))) if isinstance(size, Whole) else size

    @staticmethod
    def unpacked(iterable: Iterable[object]) -> object:
        """`(*iterable,)`."""
        return iterable.plain() if isinstance(iterable, Sequence) else (*iterable,)


class _Rewrite(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        plain = len(node.args) == 1 and not node.keywords and not isinstance(node.args[0], ast.Starred)
        is_len = plain and isinstance(node.func, ast.Name) and node.func.id == "len"
        return ast.copy_location(_call("length", node.func, node.args[0]), node) if is_len else node

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        self.generic_visit(node)
        if not (isinstance(node.ctx, ast.Load) and node.elts and isinstance(first := node.elts[0], ast.Starred)):
            return node
        joined = ast.BinOp(_call("unpacked", first.value), ast.Add(), ast.Tuple(node.elts[1:], ast.Load()))
        return ast.copy_location(joined, node)


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(ast.Constant(_PLACEHOLDER), name, ast.Load()), list(arguments), [])


def _linked(code: CodeType) -> CodeType:
    constants = [_linked(x) if isinstance(x, CodeType) else x for x in code.co_consts]
    return code.replace(co_consts=tuple(Calls if type(x) is str and x == _PLACEHOLDER else x for x in constants))


@cache
def _twins(filename: str, source: str) -> dict[CodeType, CodeType]:
    """The twin of each code object that `source` compiles to."""
    with warnings.catch_warnings(action="ignore"):
        try:
            rewritten = ast.fix_missing_locations(_Rewrite().visit(ast.parse(source)))
            plain, twin = (compile(text, filename, "exec", dont_inherit=True) for text in (source, rewritten))
        except SyntaxError:
            return {}
    originals, twins = list(nested(plain)), list(nested(_linked(twin)))
    places = [[(code.co_qualname, code.co_firstlineno) for code in codes] for codes in (originals, twins)]
    return dict(zip(originals, twins, strict=True)) if places[0] == places[1] and _PLACEHOLDER not in source else {}


@cache
def _needs_twin(code: CodeType) -> bool:
    return any("len" in c.co_names or dis.opmap["LIST_EXTEND"] in c.co_code[::2] for c in nested(code))


def _functions(roots: Iterable[object]) -> Iterator[FunctionType]:
    """The user's functions that `roots` can reach."""
    found = {id(root): root for root in roots}
    waiting = list(found.values())
    for thing in waiting:
        reached: Iterable[object] = ()
        if isinstance(thing, FunctionType):
            reached = thing.__closure__, thing.__defaults__, thing.__kwdefaults__
            if is_users(thing):
                yield thing
                names = (name for code in nested(thing.__code__) for name in code.co_names)
                reached = *reached, *map(thing.__globals__.get, names)
        elif isinstance(thing, type | ModuleType):
            reached = vars(thing).values() if is_users(thing) else ()
        elif len(found) < MAX_OBJECTS:
            reached = gc.get_referents(thing)
        waiting += [found.setdefault(id(x), x) for x in reached if id(x) not in found]


@contextmanager
def twinned(*roots: object) -> Iterator[None]:
    """Within the block, each function of the user's that `roots` can reach runs its twin."""
    originals = {function: function.__code__ for function in _functions(roots) if _needs_twin(function.__code__)}
    try:
        for function, code in originals.items():
            source = "".join(linecache.getlines(code.co_filename))
            function.__code__ = _twins(code.co_filename, source).get(code, code)
        yield
    finally:
        for function, code in originals.items():
            function.__code__ = code
