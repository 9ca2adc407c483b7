"""What a reader needs to work a witness by hand, beyond what replay reads."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from verifier.core.environment import Environment
from verifier.core.recipe import Made
from verifier.language.binders import binding_of
from verifier.language.display import tree
from verifier.language.properties import Cases
from verifier.language.stores import Store
from verifier.language.tables import EnvironmentTable, PolicyTable, Tables
from verifier.language.terms import Node, Term
from verifier.laws.listing import listing
from verifier.scalars.symbolic import is_number

MAX_VALUES, MAX_SOURCES, MAX_STATES = 12, 8, 8


def inputs(tables: Tables, store: Store, formulas: Iterable[Node]) -> dict[str, Any]:
    """The key "values" has [term, value] for the quantities in `formulas`, and "agents" the laws of each agent.

    "sources" has whole tables of the small named environments: those in `tables`, and those that they are made from.
    """
    agents = {tables.name(pi): listing(pi, _acted(table)) for pi, table in tables.policies.items()}
    return {
        "values": _values(formulas),
        "sources": _sources(tables, store),
        "agents": {name: agent for name, agent in agents.items() if agent},
    }


def _acted(policy: PolicyTable) -> dict[Hashable, str]:
    """The memories at which the policy was asked to act, with their names."""
    return {memory: name for memory, name in policy.name_memory.given.items() if name in policy.table["act"]}


def _values(formulas: Iterable[Node]) -> list[list[Any]]:
    found: list[list[Any]] = []
    waiting, seen = list(formulas)[::-1], set()
    while waiting and len(found) <= MAX_VALUES:
        if id(node := waiting.pop()) in seen or isinstance(node, Cases) or node.op == "number":
            continue
        seen.add(id(node))
        if node.meaning is None and node.op not in ("defined", "if"):
            waiting += reversed([arg for arg in node.args if isinstance(arg, Node)])
        elif isinstance(node, Term) and (binding_of(node) or node.op != "defined" or node.args[2].op != "number"):
            with suppress(Exception):  # a part that a false premise guards need not be defined
                if is_number(value := node.evaluate()) and (entry := [tree(node), str(value)]) not in found:
                    found.append(entry)
    return found if len(found) <= MAX_VALUES else []


def _named(thing: object) -> Iterator[Environment]:
    """The environments with a name of their own that `thing` is, or is made from."""
    if isinstance(thing, Made) and thing.recipe.args:
        yield from _named(thing.recipe.args)
    elif isinstance(thing, Environment):
        yield thing
    elif isinstance(thing, tuple | list):
        yield from (named for part in thing for named in _named(part))


def _sources(tables: Tables, store: Store) -> dict[str, Any]:
    named = {tables.name(source): source for source in _named([*tables.environments, *tables.policies])}
    whole = {name: _whole(source, tables, store) for name, source in list(named.items())[:MAX_SOURCES]}
    return {name: table for name, table in whole.items() if table}


def _whole(source: Environment, tables: Tables, store: Store) -> dict[str, Any] | None:
    """Every row that `source` reaches from its start, or from a state that the formula met.

    None if there are many, or if one is undefined or needs a new draw.
    """
    if source.signed:
        return None
    drawn = len(store.drawn)
    try:
        table = EnvironmentTable(source, tables.letter, lambda _: None)
        asked = tables.environments[source].name_state.given if source in tables.environments else ()
        states = list(dict.fromkeys([*(start.state for start in source.start), *asked]))
        for state in states:
            if len(states) > MAX_STATES:
                return None
            reached = (branch.state for action in source.actions for branch in table.step(state, action))
            states += [new for new in dict.fromkeys(reached) if new not in states]
    except Exception:  # the user's code, on rows that the claim never asked for
        return None
    return table.table if len(store.drawn) == drawn else None
