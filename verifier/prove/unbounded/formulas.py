"""The few things that the search does to formulas as they are written."""

from collections.abc import Iterable, Iterator, Mapping

from verifier.prove.unbounded.algebra import Tree

BINDERS = ("sum", "sup", "mean", "lambda", "forall", "exists")
DUALS = {"==": "!=", ">=": "<", "<=": ">", "and": "or", "forall": "exists"}
DUALS |= {dual: op for op, dual in DUALS.items()}
COMPARISONS = ("==", ">=", ">", "<=", "<")
FALSE = ("or",)


def opposite(formula: Tree) -> Tree:
    """The negation, pushed inwards."""
    match formula:
        case "not", inner:
            return inner
        case "implies", premise, conclusion:
            return "and", premise, opposite(conclusion)
        case "forall" | "exists" as op, binders, body:
            return DUALS[op], binders, opposite(body)
        case "and" | "or" as op, *parts:
            return DUALS[op], *map(opposite, parts)
    return DUALS[formula[0]], *formula[1:]


def plain(formula: Tree) -> Tree:
    """`formula` with no "not" in front."""
    return plain(opposite(formula[1])) if formula[0] == "not" else formula


def stripped(formula: Tree) -> tuple[Tree, Tree]:
    """The binders of the leading "for all"s, and the rest."""
    formula = plain(formula)
    if formula[0] != "forall":
        return (), formula
    binders, body = stripped(formula[2])
    return formula[1] + binders, body


def conjuncts(formula: Tree) -> list[Tree]:
    """The parts of a conjunction, however deep; or else just `formula`."""
    formula = plain(formula)
    return [x for part in formula[1:] for x in conjuncts(part)] if formula[0] == "and" else [formula]


def for_all(binders: Iterable[Tree], body: Tree, op: str = "forall") -> Tree:
    """`body` under `binders`, if there are any."""
    return (op, listed, body) if (listed := tuple(binders)) else body


def implying(premises: list[Tree], conclusion: Tree) -> Tree:
    """`conclusion` on the `premises`, if there are any."""
    return ("implies", ("and", *premises), conclusion) if premises else conclusion


def put(tree: Tree, images: Mapping[str, Tree]) -> Tree:
    """`tree` with closed terms for some of its variables."""
    if isinstance(tree, str) or not images:
        return tree
    if tree[0] in BINDERS:
        op, binders, *outside, body = tree
        left = {name: image for name, image in images.items() if all(name != x for x, _ in binders)}
        return op, binders, *(put(part, images) for part in outside), put(body, left)
    return images.get(tree[1], tree) if tree[0] == "var" else tuple(put(part, images) for part in tree)


def words(tree: Tree) -> Iterator[str]:
    """Every string in a term, a formula or a proof."""
    waiting = [tree]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str):
            yield part
        elif isinstance(part, dict | list | tuple):
            waiting += part.values() if isinstance(part, dict) else part
