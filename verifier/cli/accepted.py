"""What a checker has accepted, as lines of text. They come from the entries that were checked, and from no others."""

import json
import re
from collections.abc import Iterator

from verifier import replay
from verifier.kernel import Theory
from verifier.kernel.grammar import GRAMMAR
from verifier.kernel.syntax import BINDERS, OPPOSITES, Tree, names, parts, read
from verifier.kernel.theory import ARITHMETIC

INFIX = (*OPPOSITES, "+", "-", "*", "/", "^", "and", "or", "implies")
RESERVED = {"any", "nat", "int", "histories", "functions", "constant"}.union(*GRAMMAR.values())


def of_certificate(certificate: Tree) -> Iterator[str]:
    """Each statement, with the facts and definitions that the kernel derived from it."""
    for place, statement in enumerate(certificate["statements"], 1):
        theory = Theory(statement)
        yield f"statement {place} of {len(certificate['statements'])} is proved:"
        for name, members in theory.members.items():
            yield f"  for every finite set {_name(name)}" + f" that holds {_listed(members)}" * bool(members)
        for draw in read(statement["draws"]):
            if draw["is"] != "set":
                domains = (*draw.get("of", ()), *(draw["over"] if draw["is"] == "row" else ()))
                of = f"({', '.join(map(_domain, domains))})" * bool(domains)
                yield f"  for every {_name(draw['name'])}{of} in {_domain(theory.values.get(draw['name'], 'any'))}"
        for name, clauses in theory.clauses.items():
            for patterns, body in clauses:
                bound = [part[1] for pattern in patterns for part, _ in parts(pattern) if part[0] == "var"]
                yield f"  where {_name(name)}({_listed(patterns)}) = {_text(_apart(body, bound))}"
        yield from (f"  given {_text(fact)}" for name, fact in theory.facts.items() if name not in ARITHMETIC)
        yield from (f"  then {_text(goal)}" for goal in theory.goal[1:])


def of_witness(witness: Tree) -> Iterator[str]:
    """The assumptions that the witness's tables meet, and the formula that they make false."""
    yield from (f"term({place}) is {_text(term)}" for place, term in enumerate(read(witness.get("terms", ()))))
    yield from (f"true: {_text(assumption)}" for assumption in read(witness["assumptions"]))
    yield f"false: {_text(read(witness['formula']))}"


def _name(name: Tree) -> str:
    """Quoted, unless it cannot be taken for a number or for a part of the formula."""
    is_plain = re.fullmatch(r"[^\W\d][\w.']*", str(name)) and name not in RESERVED
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def _apart(tree: Tree, bound: list[str]) -> Tree:
    """`tree`, in which a constant x prints as constant(x) if one of the variables `bound` has its name."""
    match tree:
        case "app", name if name in bound:
            return "constant", ("var", name)
        case op, binders, *rest if op in BINDERS and _are_pairs(binders):
            return op, binders, *(_apart(part, bound) for part in rest)
        case tuple():
            return tuple(_apart(part, bound) for part in tree)
    return tree


def _are_pairs(tree: Tree) -> bool:
    """Replay does not read a branch that is not taken, so anything may be there."""
    return isinstance(tree, tuple) and all(isinstance(one, tuple) and len(one) == 2 for one in tree)


def _listed(trees: Tree) -> str:
    return ", ".join(map(_text, trees))


def _domain(domain: Tree) -> str:
    match domain:
        case "set", name:
            return _name(name)
        case "list", *members:
            return f"{{{_listed(members)}}}"
        case "history", *domains:
            return f"histories({', '.join(map(_domain, domains))})"
        case "function", arity:
            return f"functions({arity})"
    return str(domain)


def _text(tree: Tree, inside: bool = False) -> str:
    """A term or a formula. `inside` an infix operation, one that is infix itself has brackets."""
    match tree:
        case str():
            return tree
        case ("var", name) | ("app", name):
            return _name(name)
        case "app", name, *args:
            return f"{_name(name)}({_listed(args)})"
        case "make", tag, *args:
            return f"<{_name(tag)}>({_listed(args)})"
        case op, query, value if op in replay.QUERIES:
            return f"[{op} {json.dumps(query, ensure_ascii=False)} = {_text(value)}]"
        case op, binders, *rows, body if op in BINDERS and _are_pairs(binders):
            over = ", ".join(f"{_name(name)} in {_domain(domain)}" for name, domain in binders)
            source = "".join(f" from {_text(row)}" for row in rows)
            return f"{op}({over}{source}: {_text(_apart(body, names(binders)))})"
        case (("and" | "or" | "+" | "*"), only):
            return _text(only, inside)
        case op, *args if op in INFIX and args[1:]:
            text = f" {op} ".join(_text(arg, True) for arg in args)
            return f"({text})" if inside else text
        case str(op), *args:
            return f"{op}({_listed(args)})"
    return json.dumps(tree, ensure_ascii=False)
