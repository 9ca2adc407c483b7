"""The functions, kernels and MDPs that a witness drew, as equations and small tables."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from verifier.report.machines import MAX_ROWS, Table, Witness, capped, letter
from verifier.report.notation import Notation
from verifier.report.symbols import Line, Maths, commas, figure, fill
from verifier.report.verdicts import counted

Draw = dict[str, Any]
MAX_VALUES = 24
PARTS = "transitions", "rewards", "discount"


def drawn(witness: Witness, notation: Notation) -> list[Line | Table]:
    """Each draw that is neither a machine nor one of the plain values that the witness lists as "drawn"."""
    draws: dict[str, Draw] = witness.get("draws", {})
    within = {draw[part] for draw in draws.values() if draw["kind"] == "mdp" for part in PARTS}
    blocks: list[Line | Table] = []
    for name, draw in draws.items():
        if draw["kind"] == "mdp":
            blocks.append(_mdp(notation.name(name), draw, draws))
        elif draw.get("rows") and name not in within and name not in witness["drawn"]:
            write = _kernel if draw["kind"] == "distribution" else _function
            blocks += write(notation.name(name), draw)
    return blocks


def _equations(pairs: Sequence[tuple[Maths, str]]) -> Line:
    equations = [fill("# = #", "# = #", left, figure(value)) for left, value in pairs]
    return [part for equation in equations for part in (", ", equation)][1:]


def _rest(symbol: Maths, left_out: int, noun: str) -> list[Line]:
    return [[f"The witness has {counted(left_out, f'more {noun}')} of ", symbol, "."]] if left_out > 0 else []


def _function(symbol: Maths, draw: Draw) -> Iterator[Line]:
    rows = sorted(draw["rows"])[:MAX_VALUES]
    yield _equations([(fill("#(#)", "#(#)", symbol, commas(map(letter, at))) if at else symbol, x) for at, x in rows])
    yield from _rest(symbol, len(draw["rows"]) - MAX_VALUES, "value")


def _kernel(symbol: Maths, draw: Draw) -> Iterator[Line]:
    def chance(outcome: str, at: list[str]) -> Maths:
        if not at:
            return fill("#(#)", "#(#)", symbol, letter(outcome))
        return fill(r"#(# \mid #)", "#(# | #)", symbol, letter(outcome), commas(map(letter, at)))

    for at, row in sorted(draw["rows"])[:MAX_ROWS]:
        pairs = [(chance(x, at), p) for x, p in zip(draw["outcomes"], row, strict=True)]
        possible = [pair for pair in pairs if pair[1] != "0"]
        yield _equations(pairs) if len(pairs) <= 4 or not possible else [*_equations(possible), ", and else 0"]
    yield from _rest(symbol, len(draw["rows"]) - MAX_ROWS, "row")


def _mdp(symbol: Maths, mdp: Draw, draws: dict[str, Draw]) -> Table:
    transitions, rewards = ({tuple(at): x for at, x in draws[mdp[part]]["rows"]} for part in PARTS[:2])
    rows: list[list[Line]] = [
        [[cell] for cell in (*map(letter, at), *map(figure, [rewards[at], *transitions[at]]))]
        for at in product(mdp["states"], mdp["actions"])
    ]
    title: Line = [symbol]
    if mdp["discount"] is not None:
        title += [", with ", fill(r"\gamma = #", "γ = #", figure(draws[mdp["discount"]]["rows"][0][1]))]
    return capped(title, ["state", "action", "reward", *(f"to {state}" for state in mdp["states"])], rows)
