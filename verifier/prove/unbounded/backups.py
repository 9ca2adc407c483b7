"""The functions of an MDP's states that a statement has, and which is a backup of which."""

from verifier.prove.unbounded.algebra import Atom, Poly, Tree
from verifier.prove.unbounded.context import Context

Backups = dict[Poly, Poly | None]
"""For each function, what it is a backup of, if anything. A value is a backup of itself."""


def _variables(tree: Tree) -> set[str]:
    if isinstance(tree, str):
        return set()
    return {tree[1]} if tree[0] == "var" else set().union(*map(_variables, filter(None, tree)))


def _backed_up(context: Context, tree: Tree, x: Atom) -> Poly | None:
    """The function whose mean at the next state `tree` has, at the state `x`."""
    match tree:
        case "sum", ((later, x.domain),), ("*", _, function):
            return context.forms.term(function, {later: x.poly}) if _variables(function) == {later} else None
        case "app", name, *_:
            parts = [body for _, body in context.forms.theory.clauses.get(name, ())[:1]]
        case _:
            parts = [part for part in tree[1:] if isinstance(part, tuple) and isinstance(part[0], str)]
    return next(filter(None, (_backed_up(context, part, x) for part in parts)), None)


def functions(context: Context, x: Atom) -> Backups:
    """Those functions, at the state `x`."""
    found, forms = Backups(), context.forms
    for name, (_, member) in context.problem.endless.items():
        if [domain for _, domain in member["over"]] == [x.domain]:
            value = forms.build("app", name, [x.poly])
            found[value] = value
    for name, ((patterns, body), *others) in forms.theory.clauses.items():
        if not others and name not in forms.theory.rows and (before := _backed_up(context, body, x)):
            found.setdefault(before)
            if [pattern[0] for pattern in patterns] == ["var"]:
                found[forms.build("app", name, [x.poly])] = before
    return found


def is_nested(backups: Backups) -> bool:
    """Whether a backup is backed up in its turn, as in T(Tv)."""
    return any(before and backups[before] not in (None, before) for before in backups.values())
