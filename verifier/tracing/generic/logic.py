"""Terms and formulas of the certificate format (docs/certificates.md), as nested tuples. A string is a number."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

from verifier.kernel.syntax import BINDERS, Tree

__all__ = ["Tree"]

Binders: TypeAlias = tuple[tuple[str, Tree], ...]
TRUE, FALSE = ("and",), ("or",)
EMPTY = ("make", "empty")
SERIAL = "#"
"""Until a statement is finished, a variable's name ends in this and a number that no other variable has."""


class OutOfReach(Exception):
    """Why a claim has no statement for all sizes. `place` is the file and line of the user's code, if it is known."""

    place: tuple[str, int] | None = None


def var(name: str) -> Tree:
    return "var", name


def app(name: str, *arguments: Tree) -> Tree:
    return "app", name, *arguments


def _joined(op: str, parts: Iterable[Tree], unit: Tree) -> Tree:
    flat = [x for part in parts for x in (part[1:] if part[0] == op else (part,)) if x != unit]
    return (op, *flat) if len(flat) > 1 else flat[0] if flat else unit


def add(*terms: Tree) -> Tree:
    return _joined("+", terms, "0")


def multiply(*factors: Tree) -> Tree:
    return "0" if "0" in factors else _joined("*", factors, "1")


def subtract(x: Tree, y: Tree) -> Tree:
    return x if y == "0" else "0" if x == y else ("-", x, y)


def every(*formulas: Tree) -> Tree:
    return _joined("and", formulas, TRUE)


def implies(premise: Tree, conclusion: Tree) -> Tree:
    return conclusion if premise == TRUE else ("implies", premise, conclusion)


def bind(op: str, binders: Iterable[tuple[str, Tree]], body: Tree) -> Tree:
    """A sum, supremum or quantifier. One directly inside another of its kind joins it."""
    if not (listed := tuple(binders)):
        return body
    return (op, listed + body[1], body[2]) if body[0] == op else (op, listed, body)


def choose(condition: Tree, then: Tree, otherwise: Tree) -> Tree:
    return then if then == otherwise or condition == TRUE else ("if", condition, then, otherwise)


def indicator(condition: Tree) -> Tree:
    return choose(condition, "1", "0")


def scaled(weight: Tree, row: Tree) -> Tree:
    return multiply(weight, row) if weight != "0" else ("+",)


def rows(parts: Iterable[Tree]) -> Tree:
    """The sum of rows."""
    listed = list(parts)
    return listed[0] if len(listed) == 1 else ("+", *listed)


def subterms(tree: Tree) -> Iterator[Tree]:
    """Each operation in `tree`, from left to right."""
    waiting = [tree]
    while waiting:
        if type(tree := waiting.pop()) is tuple:
            yield tree
            waiting += tree[: 1 if tree[0] in BINDERS else 0 : -1]


def free_variables(tree: Tree) -> list[str]:
    """The variables that are not bound in `tree`, in order. It relies on their serial numbers."""
    parts = list(subterms(tree))
    bound = {name for part in parts if part[0] in BINDERS for name, _ in part[1]}
    return list({part[1]: None for part in parts if part[0] == "var" and part[1] not in bound})


def rewrite(tree: Tree, change: Callable[[Tree], Tree]) -> Tree:
    """`tree`, with `change` applied to each operation from the inside out."""
    if type(tree) is not tuple:
        return tree
    kept = 2 if tree[0] in BINDERS else 1
    return change((*tree[:kept], *[rewrite(part, change) for part in tree[kept:]]))


def substitute(tree: Tree, images: Mapping[str, Tree]) -> Tree:
    """`tree`, with `images` for those variables. It relies on their serial numbers."""
    return rewrite(tree, lambda part: images.get(part[1], part) if part[0] == "var" else part)


def plain_names(variables: Iterable[str], scope: Mapping[str, str]) -> dict[str, str]:
    """`scope`, and for each of `variables` a name with no serial number that nothing else in the scope has."""
    names = dict(scope)
    for variable in variables:
        name = stem = variable.partition(SERIAL)[0]
        taken, number = set(names.values()), 1
        while name in taken:
            name = f"{stem}{(number := number + 1)}"
        names[variable] = name
    return names


def tidy(tree: Tree, scope: Mapping[str, str]) -> object:
    """`tree`, with plain names for its variables. Those that are free get theirs from `scope`."""
    if type(tree) is not tuple:
        return tree
    if tree[0] == "var":
        if tree[1] not in scope:
            raise OutOfReach(f"a value of {tree[1].partition(SERIAL)[0]} is kept from one call to another")
        return "var", scope[tree[1]]
    if tree[0] not in BINDERS:
        return tuple([tidy(part, scope) for part in tree])
    inner = plain_names((name for name, _ in tree[1]), scope)
    binders = tuple((inner[name], domain) for name, domain in tree[1])
    return tree[0], binders, *(tidy(part, scope) for part in tree[2:-1]), tidy(tree[-1], inner)
