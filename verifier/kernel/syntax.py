"""Terms and formulas, as nested tuples: reading them, substituting in them, and negating them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

Tree = Any
"""JSON with tuples for lists. A string is a number, and a tuple starts with its operation."""

BINDERS = ("sum", "sup", "mean", "lambda", "forall", "exists")
"""Each is (operation, ((variable, domain), ...), ..., body). The variables are bound in the body alone."""
OPPOSITES = {"==": "!=", "!=": "==", ">=": "<", "<": ">=", "<=": ">", ">": "<="}
FALSE = ("or",)


class Rejected(Exception):
    """The certificate does not prove its statement."""


def need(condition: object, otherwise: str) -> None:
    if not condition:
        raise Rejected(otherwise)


def read(given: Any) -> Tree:
    if isinstance(given, dict):
        return {key: read(part) for key, part in given.items()}
    return tuple(map(read, given)) if isinstance(given, list | tuple) else given


def number(text: Tree) -> Fraction | int:
    need(isinstance(text, str) and re.fullmatch(r"-?[0-9]+(/[0-9]+)?", text), "a number is not written as p/q")
    return Fraction(text) if "/" in text else int(text)


def var(name: str) -> Tree:
    return "var", name


def names(binders: Tree) -> list[str]:
    return [name for name, _ in binders]


def anything(*variables: str) -> Tree:
    return tuple((name, "any") for name in variables)


def bind(op: str, binders: Iterable[Tree], body: Tree) -> Tree:
    return (op, listed, body) if (listed := tuple(binders)) else body


def prefix(formula: Tree) -> tuple[Tree, Tree]:
    """The variables of the leading "for all"s, and what follows them, with no "not" in front."""
    binders: Tree = ()
    while (formula := positive(formula))[0] == "forall":
        binders, formula = binders + formula[1], formula[2]
    return binders, formula


def parts(tree: Tree, bound: frozenset[str] = frozenset()) -> Iterator[tuple[Tree, frozenset[str]]]:
    """Each operation in `tree`, with the variables that are bound around it. No variable is bound in a domain."""
    waiting = [(tree, bound)]
    while waiting:
        tree, bound = waiting.pop()
        if isinstance(tree, tuple):
            need(isinstance(tree[0], str), "a term does not start with its operation")
            yield tree, bound
            if tree[0] in BINDERS:
                waiting += [(domain, frozenset()) for _, domain in tree[1]]
                waiting += [*((part, bound) for part in tree[2:-1]), (tree[-1], bound.union(names(tree[1])))]
            else:
                waiting += [(part, bound) for part in tree[1:]]


def substitute(tree: Tree, images: Mapping[str, Tree]) -> Tree:
    """`tree`, with `images` for its free variables. No variable that is free in an image may be bound in `tree`."""
    if not isinstance(tree, tuple) or not images:
        return tree
    if tree[0] == "var":
        return images.get(tree[1], tree)
    if tree[0] not in BINDERS:
        return tuple(substitute(part, images) for part in tree)
    inner = {name: image for name, image in images.items() if name not in names(tree[1])}
    return *tree[:2], *(substitute(part, images) for part in tree[2:-1]), substitute(tree[-1], inner)


def negate(formula: Tree) -> Tree:
    op, *args = formula
    if op in OPPOSITES:
        return OPPOSITES[op], *args
    if op in ("and", "or"):
        return "or" if op == "and" else "and", *map(negate, args)
    if op in ("forall", "exists"):
        return "exists" if op == "forall" else "forall", args[0], negate(args[1])
    need(op in ("not", "implies"), f"{op} is no formula")
    return args[0] if op == "not" else ("and", args[0], negate(args[1]))


def positive(formula: Tree) -> Tree:
    while formula[0] == "not":
        formula = negate(formula[1])
    return formula
