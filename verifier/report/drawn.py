"""The functions, kernels and MDPs that a witness drew, as equations and small tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from verifier.report.notation import EMPTY, Notation
from verifier.report.symbols import Line, Maths, commas, figure, fill, join
from verifier.report.tables import MAX_ROWS, Table, Witness, capped, letter
from verifier.report.verdicts import counted

Draw = dict[str, Any]
MAX_VALUES = 24
PARTS = "transitions", "rewards", "discount"
MAX_STATES, MAX_ACTIONS, MAX_LABEL = 4, 2, 9
"""The largest MDP that is drawn as a diagram, and the most characters in a name or a number of one."""
_STEP = r"\([^(),]+, [^(),]+, [^(),]+\)"


class Diagram(NamedTuple):
    """A small MDP. A move is (the places of its state and its action, the action, the reward, the row of chances)."""

    table: Table
    states: list[str]
    moves: list[tuple[int, int, str, str, list[str]]]


def drawn(witness: Witness, notation: Notation) -> list[Line | Table | Diagram]:
    """Each draw that is neither a machine nor one of the plain values that the witness lists as "drawn"."""
    draws: dict[str, Draw] = witness.get("draws", {})
    within = {draw[part] for draw in draws.values() if draw["kind"] == "mdp" for part in PARTS}
    blocks: list[Line | Table | Diagram] = []
    for name, draw in draws.items():
        if draw["kind"] == "mdp":
            blocks.append(_mdp(notation.name(name), draw, draws))
        elif draw.get("rows") and name not in within and name not in witness["drawn"]:
            write = _kernel if draw["kind"] == "distribution" else _function
            blocks += write(notation.name(name), draw)
    return blocks


def _argument(text: str) -> Maths:
    """What a function was given. A history is written step by step."""
    if text in ("()", "ε"):
        return EMPTY
    if re.fullmatch(rf"\({_STEP}(, {_STEP})*\)|{_STEP}( {_STEP})+", text):
        return join(r"\penalty900 ", "", map(letter, re.findall(_STEP, text)))
    return letter(text)


def _equations(pairs: Sequence[tuple[Maths, str]]) -> Line:
    equations = [fill("# = #", "# = #", left, figure(value)) for left, value in pairs]
    return [part for equation in equations for part in (", ", equation)][1:]


def _rest(symbol: Maths, left_out: int, noun: str) -> list[Line]:
    return [[f"The witness has {counted(left_out, f'more {noun}')} of ", symbol, "."]] if left_out > 0 else []


def _function(symbol: Maths, draw: Draw) -> Iterator[Line]:
    rows = sorted(draw["rows"])[:MAX_VALUES]
    yield _equations(
        [(fill("#(#)", "#(#)", symbol, commas(map(_argument, at))) if at else symbol, x) for at, x in rows]
    )
    yield from _rest(symbol, len(draw["rows"]) - MAX_VALUES, "value")


def _kernel(symbol: Maths, draw: Draw) -> Iterator[Line]:
    def chance(outcome: str, at: list[str]) -> Maths:
        if not at:
            return fill("#(#)", "#(#)", symbol, letter(outcome))
        return fill(r"#(# \mid #)", "#(# | #)", symbol, letter(outcome), commas(map(_argument, at)))

    for at, row in sorted(draw["rows"])[:MAX_ROWS]:
        pairs = [(chance(x, at), p) for x, p in zip(draw["outcomes"], row, strict=True)]
        possible = [pair for pair in pairs if pair[1] != "0"]
        yield _equations(pairs) if len(pairs) <= 4 or not possible else [*_equations(possible), ", and else 0"]
    yield from _rest(symbol, len(draw["rows"]) - MAX_ROWS, "row")


def _mdp(symbol: Maths, mdp: Draw, draws: dict[str, Draw]) -> Table | Diagram:
    transitions, rewards = ({tuple(at): x for at, x in draws[mdp[part]]["rows"]} for part in PARTS[:2])
    rows: list[list[Line]] = [
        [[cell] for cell in (*map(letter, at), *map(figure, [rewards[at], *transitions[at]]))]
        for at in product(mdp["states"], mdp["actions"])
    ]
    title: Line = [symbol]
    if mdp["discount"] is not None:
        title += [", with ", fill(r"\gamma = #", "γ = #", figure(draws[mdp["discount"]]["rows"][0][1]))]
    table = capped(title, ["state", "action", "reward", *(f"to {state}" for state in mdp["states"])], rows)
    moves = [
        (i, k, action, rewards[state, action], transitions[state, action])
        for (i, state), (k, action) in product(enumerate(mdp["states"]), enumerate(mdp["actions"]))
    ]
    labels = [*mdp["states"], *(text for *_, action, reward, row in moves for text in (action, reward, *row))]
    small = len(mdp["states"]) <= MAX_STATES and len(mdp["actions"]) <= MAX_ACTIONS
    return Diagram(table, mdp["states"], moves) if small and max(map(len, labels)) <= MAX_LABEL else table
