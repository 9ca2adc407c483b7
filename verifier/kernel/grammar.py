"""What may be written where. Whatever a statement or a proof brings is checked against this before it is used."""

from collections.abc import Mapping

from .syntax import BINDERS, OPPOSITES, Tree, names, need, number

_TERMS = {
    **dict.fromkeys(("+", "*"), "term*"),
    **dict.fromkeys(("max", "min"), "term term*"),
    **dict.fromkeys(("-", "/", "^", "div"), "term term"),
    **dict.fromkeys(("abs", "ln", "length"), "term"),
    **dict.fromkeys(("app", "make"), "name term*"),
    "var": "name",
    "if": "formula term term",
    "sum": "binders term",
    "sup": "binders term",
    "mean": "binders row term",
    "apply": "function term*",
}
_SHAPES = {
    "term": _TERMS,
    "argument": {**_TERMS, "lambda": "binders term"},
    "function": {"var": "name", "lambda": "binders term"},
    "row": {
        "just": "term*",
        "app": "name term*",
        "+": "row*",
        "*": "term* row",
        "if": "formula row row",
        "sum": "binders row",
        "mean": "binders row row",
    },
    "formula": {
        **dict.fromkeys(OPPOSITES, "term term"),
        **dict.fromkeys(("and", "or"), "formula*"),
        **dict.fromkeys(("forall", "exists"), "binders formula"),
        "not": "formula",
        "implies": "formula formula",
    },
    "domain": {"set": "name", "list": "term term*", "history": "domain*", "function": "count"},
    "pattern": {"var": "name", "make": "name pattern*", "done": "", "more": "pattern"},
}
GRAMMAR = {sort: {op: shape.split() for op, shape in shapes.items()} for sort, shapes in _SHAPES.items()}
"""For each sort and operation, the sorts of the arguments. The one with a star may be there any number of times."""


def _sorts(shape: list[str], count: int) -> list[str]:
    return [one for sort in shape for one in ([sort[:-1]] * (count + 1 - len(shape)) if sort[-1] == "*" else [sort])]


def _domains(binders: Tree) -> list[tuple[Tree, str, frozenset[str]]]:
    """The domains of `binders`, as yet unchecked. No variable is bound in them."""
    need(isinstance(binders, tuple) and all(isinstance(one, tuple) for one in binders), "binders are malformed")
    need(
        all(isinstance(name, str) and name[:1] != "#" for name, _ in binders),
        "a variable has a bad name",
    )
    return [(domain, "domain", frozenset()) for _, domain in binders]


def _literal(term: Tree) -> Tree:
    """The value of a number, or of a tuple of such. Whether any other two terms differ may depend on the draws."""
    if isinstance(term, str):
        return number(term)
    need(term[0] == "make", "a list has a member that is not written out in numbers and tuples")
    return term[1], *map(_literal, term[2:])


def require(sort: str, tree: Tree, arities: Mapping[str, int], binders: Tree = ()) -> Tree:
    """`tree`, which must be of this sort, with no free variable but `binders` and no function but those declared."""
    waiting = [*_domains(binders), (tree, sort, frozenset(names(binders)))]
    while waiting:
        part, sort, bound = waiting.pop()
        if sort in ("name", "count"):
            need(type(part) is (str if sort == "name" else int), f"a {sort} is malformed")
        elif sort == "binders":
            waiting += _domains(part)
        elif isinstance(part, str) and sort in ("term", "argument", "pattern"):
            number(part)
        elif sort != "domain" or part not in ("any", "nat", "int"):
            need(isinstance(part, tuple) and part[0] in GRAMMAR[sort], f"a {sort} is malformed")
            op, *args = part
            sorts = _sorts(GRAMMAR[sort][op], len(args))
            need(len(sorts) == len(args), f"{op} has the wrong number of arguments")
            if op == "var":
                need(sort == "pattern" or args[0] in bound, f"the variable {args[0]} is not bound")
            elif op == "app":
                need(arities.get(args[0]) == len(args) - 1, f"{args[0]} is not declared with {len(args) - 1} arguments")
            elif op == "list" and len(args) > 1:
                need(len(set(map(_literal, args))) == len(args), "a list has a member twice")
            elif op == "sum":
                need(all(domain[0] in ("set", "list") for _, domain in args[0]), "a sum is not over a finite set")
            if op in BINDERS:
                waiting.append((args.pop(), sorts.pop(), bound.union(names(args[0]))))
            waiting += [(arg, inner, bound) for arg, inner in zip(args, sorts, strict=True)]
    return tree
