"""The reader of Gymnasium's toy-text tables: `P[state][action]` lists (probability, next state, reward, terminated)."""

import ast
import inspect
import numbers
import re
import warnings
from collections.abc import Hashable, Mapping
from typing import Any

from verifier.core.belief import gather
from verifier.errors import IllFormed, InputError
from verifier.formats.floats import Floats
from verifier.formats.model import Entry, Model, Name, unused_name
from verifier.formats.source import MAX_SIZE, ROW, quoted, too_large
from verifier.scalars.symbolic import ONE, ZERO, Scalar

NEUTRAL_WRAPPERS = (
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
)
"""Gymnasium's own wrappers that pass on each action, observation and reward as it is."""
_WORDS = {"true": True, "false": False, "null": None, "none": None}


def make_gym(request: str, max_size: int = MAX_SIZE) -> Model:
    """The model of "NAME" or "NAME,option=value,…", where a value is spelt as in Python or JSON, or is plain text."""
    try:
        import gymnasium
    except ImportError:
        raise InputError("gym: models need Gymnasium; install it with: pip install 'exactrl[gym]'") from None
    name, *options = re.split(r",\s*(?=\w+\s*=)", request)
    if ":" in name:
        raise InputError(f"gym:{name} would import a module; make the environment in Python, and call load_model on it")
    settings: dict[str, Any] = {}
    for key, text in (map(str.strip, option.split("=", 1)) for option in options):
        if key in settings:
            raise InputError(f"the option {key} is given twice")
        settings[key] = _setting(text)
    if "max_episode_steps" in settings:
        raise InputError("max_episode_steps is no part of the table of transitions; give it as --horizon")
    if settings.get("map_name", "") is None and not settings.get("desc"):
        raise InputError("with map_name=null the map is random; give its rows as desc=[...]")
    if isinstance(settings.get("desc"), str):
        raise InputError(f"desc lists the map's rows in quotes, as in desc=['SF','HG'], and is {settings['desc']}")
    try:
        with warnings.catch_warnings(record=True):
            made = gymnasium.make(name, **settings)
    except Exception as error:  # an environment's constructor may raise anything
        raise InputError(f"Gymnasium cannot make {request}: {error}") from error
    for key, parameter in inspect.signature(type(made.unwrapped)).parameters.items():
        if isinstance(parameter.default, bool) and settings.get(key, False) not in (False, True):
            raise InputError(f"{key} is true or false, and not {quoted(settings[key])}")
    return read_gym(made, None, max_size, name)


def _setting(text: str) -> object:
    """A literal, in which numbers may be divided; or else the text itself. Nothing is run as code."""

    def literal(node: ast.expr) -> Any:
        match node:
            case ast.BinOp(left, ast.Div(), right):
                return literal(left) / literal(right)
            case ast.Tuple(items):
                return tuple(map(literal, items))
            case ast.List(items):
                return list(map(literal, items))
            case ast.Dict(keys, items):
                return {literal(key): literal(item) for key, item in zip(keys, items, strict=True) if key}
            case ast.Name(word):
                return _WORDS[word.lower()]
        return ast.literal_eval(node)

    try:
        with warnings.catch_warnings(record=True):
            return literal(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, KeyError, ArithmeticError, RecursionError, MemoryError):
        return text


def read_gym(source: object, start: object, max_size: int = MAX_SIZE, name: str = "table") -> Model:
    """The MDP of a Gymnasium environment or of its table. `start` is a state, or weights by state.

    A terminated episode moves to one more state, which pays 0 for ever. The discount is 1, as in an episode's return.
    """
    table = source
    if hasattr(source, "unwrapped"):
        inner, name = source.unwrapped, getattr(source.unwrapped.spec, "id", name)
        table = getattr(inner, "P", None)
        if table is None:
            raise InputError(f"{name} has no table of transitions; only toy-text environments with a table P are read")
        _require_bare(source, name)
        if getattr(inner, "fickle_passenger", False):
            raise InputError(f"the table of {name} leaves out its fickle passenger, so its values would be wrong")
        if start is None and hasattr(inner, "desc") and hasattr(inner, "nrow") and b"S" not in inner.desc:
            raise InputError(f"the map of {name} has no start; mark a cell S")
        start = getattr(inner, "initial_state_distrib", None) if start is None else start
    if start is None:
        raise InputError("a Gymnasium table does not say where an episode starts; give start=")
    try:
        return _read(table, start, name, max_size)
    except (TypeError, ValueError, KeyError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{name}: P[state][action] must list (probability, next state, reward, terminated)") from error


def _require_bare(source: Any, name: str) -> None:
    """Refuse whatever stands between the table and the agent: a wrapper, or new code for a step or a reset."""

    def refusal(what: str) -> InputError:
        return InputError(
            f"{what} may change actions, observations or rewards, and the table of {name} would not show it; change"
            " a copy of the table env.unwrapped.P in the same way, and load that with start="
        )

    def is_gymnasiums(thing: object) -> bool:
        return getattr(thing, "__module__", "").partition(".")[0] == "gymnasium"

    layer, inner = source, source.unwrapped
    while True:
        kind = type(layer)
        if layer is not inner and not (is_gymnasiums(kind) and kind.__name__ in NEUTRAL_WRAPPERS):
            raise refusal(f"the wrapper {kind.__name__}")
        # A task written from scratch answers for its own table.
        inherits_table = any(base.__module__.startswith("gymnasium.envs.") for base in kind.__mro__)
        for method in "step", "reset":
            if method in vars(layer) or (inherits_table and not is_gymnasiums(getattr(kind, method))):
                raise refusal(f"the new {method} of {kind.__name__}")
        if layer is inner:
            return
        layer = layer.env


def _plain(thing: object) -> Any:
    return int(thing) if isinstance(thing, numbers.Integral) else thing


def _items(table: Any) -> list[tuple[Any, Any]]:
    return [(_plain(key), item) for key, item in (table.items() if isinstance(table, Mapping) else enumerate(table))]


def _distribution(floats: Floats, pairs: list[tuple[Any, object]], title: str) -> dict[Any, Scalar]:
    weights = floats.row([given for _, given in pairs], title)
    return gather((key, weight) for (key, _), weight in zip(pairs, weights, strict=True) if weight)


def read_start(floats: Floats, start: Hashable, states: Mapping[Any, object] | range) -> dict[Name, Scalar]:
    """The start of a table or of arrays: one state, or weights by state."""
    if not hasattr(start, "__iter__") or (isinstance(start, str | tuple) and start in states) or isinstance(start, str):
        weights: dict[Name, Scalar] = {
            int(start) if isinstance(start, float) and start.is_integer() else _plain(start): ONE
        }
    else:
        weights = _distribution(floats, _items(start), "the start")
    for state in weights:
        if state not in states:
            raise IllFormed(f"{floats.name}: the start state {state} has no row in P")
    return weights


def _read(table: Hashable, start: Hashable, name: str, max_size: int) -> Model:
    floats, listed = Floats(name), {state: dict(_items(rows)) for state, rows in _items(table)}
    if sum(ROW + len(row) for rows in listed.values() for row in rows.values()) > max_size:
        raise too_large(name, "the table", max_size)
    if not (actions := tuple({action: None for rows in listed.values() for action in rows})):
        raise IllFormed(f"{name}: no state of P has an action")
    end = unused_name("terminated", listed)
    rows: dict[tuple[Name, Name], list[Entry]] = {(end, action): [(end, ZERO, ONE, end)] for action in actions}
    for state, given in listed.items():
        for action, row in given.items():
            pairs = [((end if done else _plain(to), floats.number(r)), p) for p, to, r, done in row]
            merged = _distribution(floats, pairs, f"P[{state}][{action}]")
            rows[state, action] = [(to, r, p, to) for (to, r), p in merged.items()]
            for to, _ in merged:
                if to not in listed and to != end:
                    raise IllFormed(f"{name}: the state {to} has no row in P")
    weights = read_start(floats, start, listed)
    offered = {s: tuple(a for a in actions if a in given) for s, given in listed.items() if len(given) < len(actions)}
    states = (*listed, end)
    return Model(name, states, actions, None, weights, lambda s, a: rows[s, a], ONE, floats.repairs(), end, offered)
