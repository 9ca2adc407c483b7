"""The questions that both sides answer, as plain data."""

import os
import random
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

GAMMA = Fraction(19, 20)
MOVES = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}


class Skipped(Exception):
    """The instance cannot be made here."""


class Affine(NamedTuple):
    """The probability `constant` + `slope`·p."""

    constant: Fraction
    slope: Fraction


class Mdp(NamedTuple):
    """`table[state][action]` lists (probability, next state, reward). The states are 0, 1, 2 and so on."""

    table: dict[int, dict[Any, list[tuple[Any, int, Fraction]]]]
    start: dict[int, Fraction]
    gamma: Fraction = GAMMA
    horizon: int | None = None


class Chain(NamedTuple):
    """An MDP's table and an action for each state. The answer is the value of state 0 as a function of g, and of p."""

    table: dict[int, dict[Any, list[tuple[Any, int, Fraction]]]]
    policy: dict[int, Any]


class Pomdp(NamedTuple):
    """`table[state, action]` lists (observation, reward, probability, next state). Rewards are not shown."""

    table: dict[tuple[Any, Any], list[tuple[Any, Fraction, Fraction, Any]]]
    actions: tuple[Any, ...]
    start: dict[Any, Fraction]
    gamma: Fraction
    horizon: int


class Identity(NamedTuple):
    """Theorem 7: one reward bit keeps the value, for every environment and policy that do not read past rewards."""

    actions: int
    observations: int
    rewards: tuple[str, ...]
    horizon: int


def _grid_table(rng: random.Random, height: int, width: int, ahead: Any, aside: Any) -> dict[int, Any]:
    cells = height * width
    prizes = {cell: Fraction(rng.randint(1, 9)) for cell in rng.sample(range(cells), max(2, cells // 20))}

    def move(cell: int, down: int, right: int, chance: Any) -> tuple[Any, int, Fraction]:
        row, column = cell // width + down, cell % width + right
        to = row * width + column if 0 <= row < height and 0 <= column < width else cell
        return chance, to, prizes.get(cell, Fraction(0))

    return {
        cell: {
            action: [move(cell, down, right, ahead), move(cell, right, down, aside), move(cell, -right, -down, aside)]
            for action, (down, right) in MOVES.items()
        }
        for cell in range(cells)
    }


def grid(rng: random.Random, height: int, width: int, horizon: int | None = None) -> Mdp:
    """A move goes ahead with probability 4/5 and to either side with 1/10. One cell in 20 pays from 1 to 9."""
    return Mdp(_grid_table(rng, height, width, Fraction(4, 5), Fraction(1, 10)), {0: Fraction(1)}, GAMMA, horizon)


def grid_total(rng: random.Random, height: int, width: int, kind: str) -> Mdp:
    """The same grid with discount 1, where a cell that pays ends the run.

    Among "prizes", other steps pay 0. On a "lake" one prize in 10 is left, and one cell in 7 ends the run with nothing.
    With "costs" one prize in 10 is left, each step costs 1, and the last costs 10 less the prize.
    """
    table, end, costly = grid(rng, height, width).table, height * width, kind == "costs"
    prizes = {cell: prize for cell, rows in table.items() if (prize := rows["north"][0][2])}
    if kind != "prizes":
        prizes = {cell: prizes[cell] - 10 * costly for cell in rng.sample(sorted(prizes), 1 + len(prizes) // 10)}
    if kind == "lake":
        prizes = dict.fromkeys(rng.sample(range(end), end // 7), Fraction(0)) | prizes
    for cell, rows in table.items():
        for action, row in rows.items():
            moves = [(chance, to, Fraction(-costly)) for chance, to, _ in row]
            rows[action] = [(Fraction(1), end, prizes[cell])] if cell in prizes and cell else moves
    table[end] = {action: [(Fraction(1), end, Fraction(0))] for action in MOVES}
    return Mdp(table, {0: Fraction(1)}, Fraction(1))


def grid_chain(rng: random.Random, side: int, symbolic: bool = False) -> Chain:
    """A square grid under a random policy that reaches every cell. If `symbolic`, a move slips with probability p."""
    ahead, aside = Fraction(4, 5), Fraction(1, 10)
    chances = (Affine(Fraction(1), Fraction(-1)), Affine(Fraction(0), Fraction(1, 2))) if symbolic else (ahead, aside)
    table = _grid_table(rng, side, side, *chances)
    while True:
        policy, reached = {cell: rng.choice(list(MOVES)) for cell in table}, {0}
        for _ in table:
            reached |= {to for cell in reached for _, to, _ in table[cell][policy[cell]]}
        if len(reached) == len(table):
            return Chain(table, policy)


def sparse(rng: random.Random, states: int) -> Mdp:
    """Each of 4 actions pays from 0 to 9, and leads to 3 random states with probabilities in tenths."""

    def row() -> list[tuple[Fraction, int, Fraction]]:
        low, high = sorted(rng.sample(range(1, 10), 2))
        reward, tenths = Fraction(rng.randint(0, 9)), (low, high - low, 10 - high)
        return [(Fraction(n, 10), to, reward) for n, to in zip(tenths, rng.sample(range(states), 3), strict=True)]

    return Mdp({state: {action: row() for action in range(4)} for state in range(states)}, {0: Fraction(1)})


def tiger(horizon: int) -> Pomdp:
    """Listening costs 1 and is right 17 times in 20. The tiger's door costs 100, the other pays 10, and both reset."""
    sides, right = ("left", "right"), Fraction(17, 20)
    table = {}
    for state in sides:
        table[state, "listen"] = [(o, Fraction(-1), right if o == state else 1 - right, state) for o in sides]
        for door in sides:
            reward = Fraction(-100 if door == state else 10)
            table[state, door] = [(o, reward, Fraction(1, 4), to) for o in sides for to in sides]
    return Pomdp(table, ("listen", *sides), dict.fromkeys(sides, Fraction(1, 2)), GAMMA, horizon)


def _fraction(number: Any) -> Fraction:
    return Fraction(int(number.numerator), int(number.denominator))


def _read(source: str) -> tuple[Any, dict[tuple[Any, Any], Any], dict[int, Fraction]]:
    """A model, with its reachable rows and its start over numbered states."""
    from verifier.formats import load_model

    model = load_model(source)
    environment, numbers, states = model.environment, {}, []

    def number(state: Any) -> int:
        if state not in numbers:
            numbers[state] = len(states)
            states.append(state)
        return numbers[state]

    def row(branches: Iterable[Any]) -> list[tuple[Any, ...]]:
        return [(b.observation, _fraction(b.reward), _fraction(b.probability), number(b.state)) for b in branches]

    start = {number(entry.state): _fraction(entry.weight) for entry in environment.start}
    table = {
        (i, a): row(environment.step(state, a)) for i, state in enumerate(states) for a in environment.allowed(state)
    }
    return model, table, start


def gymnasium(name: str) -> Mdp:
    """A toy-text task, with no horizon."""
    _, rows, start = _read(f"gym:{name}")
    table: dict[int, Any] = {}
    for (state, action), row in rows.items():
        table.setdefault(state, {})[action] = [(chance, to, reward) for _, reward, chance, to in row]
    return Mdp(table, start)


def corpus_file(name: str) -> Path:
    """A public model, in the folder that EXACTRL_CORPUS names."""
    folder = os.environ.get("EXACTRL_CORPUS")
    if not folder or not (path := Path(folder, name)).is_file():
        raise Skipped(f"set EXACTRL_CORPUS to a folder that holds {name}")
    return path


def public(name: str, horizon: int) -> Pomdp:
    """A public POMDP, at its own discount."""
    model, table, start = _read(str(corpus_file(name)))
    return Pomdp(table, model.environment.actions, start, _fraction(model.discount), horizon)
