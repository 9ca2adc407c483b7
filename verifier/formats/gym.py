"""The reader of Gymnasium's toy-text tables: `P[state][action]` lists (probability, next state, reward, terminated)."""

import inspect
import json
import math
import numbers
import re
import warnings
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any

from verifier.core.belief import gather
from verifier.errors import IllFormed, InputError
from verifier.formats.model import Entry, Model, unused_name
from verifier.formats.source import MAX_SIZE, ROW, quoted, too_large
from verifier.scalars.symbolic import ONE, ZERO, Scalar, exact, total

FLOAT_ERROR = 4
"""A float stands for the simplest fraction within this many units in its last place."""
TYPED_DIGITS = 12
"""But one that is a decimal of so few digits stands for that decimal, even if a simpler fraction is as near."""


def make_gym(request: str, max_size: int = MAX_SIZE) -> Model:
    """The model of "NAME" or "NAME,option=value,…", where a value is JSON or plain text."""
    try:
        import gymnasium
    except ImportError:
        raise InputError("gym: models need Gymnasium; install it with: pip install 'exactrl[gym]'") from None
    name, *options = re.split(r",\s*(?=\w+\s*=)", request)
    if ":" in name:
        raise InputError(f"gym:{name} would import a module; make the environment in Python, and call load_model on it")
    settings = {key.strip(): _setting(text.strip()) for key, text in (option.split("=", 1) for option in options)}
    if "max_episode_steps" in settings:
        raise InputError("max_episode_steps is no part of the table of transitions; give it as --horizon")
    if settings.get("map_name", "") is None and not settings.get("desc"):
        raise InputError("with map_name=null the map is random; give its rows as desc=[...]")
    try:
        with warnings.catch_warnings(record=True):
            made = gymnasium.make(name, **settings)
    except Exception as error:  # an environment's constructor may raise anything
        raise InputError(f"Gymnasium cannot make {request}: {error}") from error
    for key, parameter in inspect.signature(type(made.unwrapped)).parameters.items():
        if isinstance(parameter.default, bool) and settings.get(key, False) not in (False, True):
            raise InputError(f"{key} is true or false, and not {quoted(settings[key])}")
    return read_gym(made, None, max_size, name)


def _setting(text: str) -> Any:
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        return text


def read_gym(source: Any, start: Any, max_size: int = MAX_SIZE, name: str = "table") -> Model:
    """The MDP of a Gymnasium environment or of its table. `start` is a state, or weights by state.

    A terminated episode moves to one more state, which pays 0 for ever. The discount is 1, as in an episode's return.
    """
    table = source
    if hasattr(source, "unwrapped"):
        inner, name = source.unwrapped, getattr(source.spec, "id", name)
        table = getattr(inner, "P", None)
        if table is None:
            raise InputError(f"{name} has no table of transitions; only toy-text environments with a table P are read")
        if getattr(inner, "fickle_passenger", False):
            raise InputError(f"the table of {name} leaves out its fickle passenger, so its values would be wrong")
        start = getattr(inner, "initial_state_distrib", None) if start is None else start
    if start is None:
        raise InputError("a Gymnasium table does not say where an episode starts; give start=")
    try:
        return _Table(name).read(table, start, max_size)
    except (TypeError, ValueError, KeyError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{name}: P[state][action] must list (probability, next state, reward, terminated)") from error


def _plain(thing: Any) -> Any:
    return int(thing) if isinstance(thing, numbers.Integral) else thing


def _items(table: Any) -> list[tuple[Any, Any]]:
    return [(_plain(key), item) for key, item in (table.items() if isinstance(table, Mapping) else enumerate(table))]


@cache
def _simplest(x: Fraction, error: Fraction) -> Scalar:
    """The fraction with the least denominator within `error` of `x`, for x > error."""

    def between(low: Fraction, high: Fraction) -> Fraction:
        whole = math.floor(low)
        return (
            Fraction(math.ceil(low))
            if math.ceil(low) <= high
            else whole + 1 / between(1 / (high - whole), 1 / (low - whole))
        )

    return exact(between(x - error, x + error))


class _Table:
    def __init__(self, name: str) -> None:
        self.name = name
        self.converted: dict[Any, Scalar] = {}

    def number(self, given: Any, scale: float = 0) -> Scalar:
        """`given`, exact. The error of a probability is that of 1, its `scale`, since it often comes as 1 − x."""
        if isinstance(given, numbers.Rational) or not isinstance(given, numbers.Real):
            return exact(given)
        x = float(given)
        if not math.isfinite(x):
            raise IllFormed(f"{self.name} holds {x}, which is not a number")
        if x.is_integer():
            return exact(int(x))
        if float(short := f"{x:.{TYPED_DIGITS}g}") == x:
            number = exact(short)
        else:
            unit = math.ulp(max(abs(x), scale)) * (2**29 if getattr(given, "itemsize", 8) == 4 else 1)  # float32
            error = Fraction(min(FLOAT_ERROR * unit, abs(x) / 2))
            number = _simplest(Fraction(abs(x)), error) * (1 if x > 0 else -1)
        if number != exact(Fraction(x)):
            self.converted[x] = number
        return number

    def distribution(self, pairs: list[tuple[Any, Any]], where: str) -> dict[Any, Scalar]:
        weights = [(key, self.number(given, 1)) for key, given in pairs]
        if any(weight < 0 for _, weight in weights):
            raise IllFormed(f"{self.name}: {where} has a negative probability")
        if (mass := total(weight for _, weight in weights)) != 1:
            raise IllFormed(f"{self.name}: {where} sums to {mass}, not to 1")
        return {key: weight for key, weight in gather(weights).items() if weight}

    def read(self, table: Any, start: Any, max_size: int) -> Model:
        listed = {state: dict(_items(rows)) for state, rows in _items(table)}
        if sum(ROW + len(row) for rows in listed.values() for row in rows.values()) > max_size:
            raise too_large(self.name, "the table", max_size)
        actions = tuple({action: None for rows in listed.values() for action in rows})
        end = unused_name("terminated", listed)
        rows: dict[tuple[Any, Any], list[Entry]] = {(end, action): [(end, ZERO, ONE, end)] for action in actions}
        for state, given in listed.items():
            for action in actions:
                where = f"P[{state}][{action}]"
                if action not in given:
                    raise IllFormed(f"{self.name}: {where} is missing")
                pairs = [((end if done else _plain(to), self.number(r)), p) for p, to, r, done in given[action]]
                rows[state, action] = [(to, r, p, to) for (to, r), p in self.distribution(pairs, where).items()]
        one_state = isinstance(start, numbers.Integral | str | tuple) and start in listed
        weights = {_plain(start): ONE} if one_state or not hasattr(start, "__iter__") else None
        weights = weights or self.distribution(_items(start), "the start")
        for state in (*weights, *(entry[3] for row in rows.values() for entry in row)):
            if state not in listed and state != end:
                raise IllFormed(f"{self.name}: the state {state} has no row in P")
        states = (*listed, end)
        return Model(self.name, states, actions, None, weights, lambda s, a: rows[s, a], ONE, self.repairs(), end)

    def repairs(self) -> tuple[str, ...]:
        if not self.converted:
            return ()
        examples = ", ".join(f"{x!r} as {number}" for x, number in list(self.converted.items())[:4])
        rest = f", and {len(self.converted) - 4} more" if len(self.converted) > 4 else ""
        return (f"floats were read as the simplest fractions within their rounding error: {examples}{rest}",)
