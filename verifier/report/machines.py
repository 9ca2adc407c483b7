"""The environments and policies of a witness as small tables."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from verifier.report.notation import DOTS, Notation
from verifier.report.symbols import Line, Maths, commas, figure, fill, join, name, word
from verifier.report.verdicts import counted
from verifier.scalars.symbolic import Rational

Witness = dict[str, Any]
MAX_ROWS, MAX_MACHINES, MAX_STATE, MAX_HISTORY = 12, 4, 8, 24


class Table(NamedTuple):
    """`wide` is the column that holds formulas, and may wrap. `left_out` counts the rows that are not shown."""

    title: Line
    head: list[str]
    rows: list[list[Line]]
    left_out: int = 0
    wide: int | None = None


def capped(title: Line, head: list[str], rows: Sequence[list[Line]], wide: int | None = None) -> Table:
    """A table of the first rows."""
    return Table(title, head, list(rows[:MAX_ROWS]), max(len(rows) - MAX_ROWS, 0), wide)


def letter(text: str | None) -> Maths:
    """An action, observation or reward of a witness."""
    return Maths(r"{\cdot}", "·") if text is None else Maths(r"\textnormal{--}", "–") if text == "_" else word(text)


def _states(table: dict[str, Any]) -> list[str]:
    """Those that are ever named: a next state is left blank if it has no rows."""
    return list(dict.fromkeys([*(state for state, _, _ in table["start"]), *table["steps"]]))


def _short_names(names: list[str], stem: str) -> dict[str, Maths]:
    """The names as they are, if they are short or are short histories; or else numbered."""
    if all(len(given) <= MAX_STATE and "(" not in given and given != "ε" for given in names):
        return {given: letter(given) for given in names}
    if "ε" in names and all(len(given) <= MAX_HISTORY for given in names):
        return {given: Maths(r"\epsilon ", "ϵ") if given == "ε" else word(given) for given in names}
    return {given: name(f"{stem}_{at}") for at, given in enumerate(names)}


def _without(title: Line, head: list[str], rows: list[list[Maths | None]], idle: dict[str, bool]) -> Table:
    """A table without its `idle` columns, which say nothing."""
    kept = [at for at, column in enumerate(head) if not idle.get(column)]
    cells: list[list[Line]] = [[[row[at] or ""] for at in kept] for row in rows]
    return capped(title, [head[at] for at in kept], cells)


def called(witness: Witness, kind: str, key: str, notation: Notation) -> Line:
    """The symbol of one of the "environments" or "policies", with a number if others have the same."""
    label = witness[kind][key]["label"]
    alike = [other for other, table in witness[kind].items() if table["label"] == label]
    symbol = notation.policy(label) if kind == "policies" else notation.environment(label)
    return [symbol, f" (no. {alike.index(key) + 1})"] if alike[1:] else [symbol]


def hides(table: dict[str, Any]) -> bool:
    """Whether an environment ever shows a reward other than the one that it pays."""
    return any(b[1] != b[4] for rows in table["steps"].values() for row in rows.values() for b in row)


def _environment(table: dict[str, Any], title: Line) -> Table:
    states = _short_names(_states(table), "s")
    rows: list[list[Maths | None]] = []
    for state, action in product(table["steps"], table["actions"]):
        merged: dict[tuple[str, ...], Rational] = {}
        for o, r, p, to, shown in table["steps"][state].get(action, ()):
            merged[o, r, shown, to] = merged.get((o, r, shown, to), 0) + Rational(p)
        for (o, r, shown, to), p in merged.items():
            following = states[to] if to in table["steps"] else None
            rows.append([states[state], letter(action), letter(o), figure(r), letter(shown), figure(str(p)), following])
        if not merged and action in table["steps"][state]:
            rows.append([states[state], letter(action), None, None, None, figure("0"), None])
    starts = [fill(r"#\ (#)", "# (#)", states[state], figure(weight)) for state, weight, _ in table["start"][:3]]
    if len(table["steps"]) > 1 or [weight for _, weight, _ in table["start"]] != ["1"]:
        certain = table["start"] and table["start"][0][1] == "1" and len(starts) == 1
        begin = (
            states[table["start"][0][0]] if certain else join(",\\ ", ", ", starts + [DOTS] * (len(table["start"]) > 3))
        )
        title = [*title, ", from ", begin]
    head = ["state", "action", "obs.", "reward", "shown", "prob.", "next"]
    idle = {
        "state": len(table["steps"]) == 1,
        "action": len(table["actions"]) == 1,
        "obs.": len({row[2] for row in rows} - {None}) <= 1,
        "shown": not hides(table),
        "next": len(table["steps"]) == 1,
    }
    return _without(title, head, rows, idle)


def _policy(table: dict[str, Any], title: Line) -> Table:
    memories = _short_names(list(table["act"]), "z")
    for memory in memories:
        if memory == "ε" or (memory.startswith("(") and len(memory) <= MAX_HISTORY):
            memories[memory] = Maths(r"\epsilon ", "ϵ") if memory == "ε" else word(memory)
    rows: list[list[Maths | None]] = [
        [memories[memory], letter(action), figure(p)]
        for memory, row in table["act"].items()
        for action, p in row.items()
    ]
    return _without(title, ["memory", "action", "prob."], rows, {"memory": len(memories) == 1})


def machines(witness: Witness, notation: Notation) -> list[Line | Table]:
    """The tables of the drawn machines, and of the first few others. A policy that has no choice is left out."""
    environments = witness["environments"]
    choiceless = environments and not any(table["actions"][1:] for table in environments.values())
    policies = {} if choiceless else witness["policies"]
    drawn = [draw["table"] for draw in witness.get("draws", {}).values() if "table" in draw]
    shown: list[Line | Table] = [
        write(tables[key], called(witness, kind, key, notation))
        for kind, tables, write in (("environments", environments, _environment), ("policies", policies, _policy))
        for place, key in enumerate(sorted(tables, key=lambda key: key not in drawn))
        if place < MAX_MACHINES or key in drawn
    ]
    if left_out := len(environments) + len(policies) - len(shown):
        shown.append([f"The witness has {counted(left_out, 'more machine')}."])
    return shown


def is_bad(weights: Sequence[Rational]) -> bool:
    """Whether a row has a negative weight, or a mass above 1."""
    return min(weights, default=0) < 0 or sum(weights) > 1


def bad_row(table: dict[str, Any], notation: Notation) -> Iterator[Line]:
    """The first row of a kernel that is no semimeasure, if there is one."""
    states = _short_names(_states(table), "s")
    rows: list[tuple[Line, list[str]]] = [(["At the start"], [weight for _, weight, _ in table["start"]])]
    for state, actions in table["steps"].items():
        after: Line = ["In state ", states[state], ", after action "] if len(table["steps"]) > 1 else ["After action "]
        rows += [([*after, letter(action)], [branch[2] for branch in row]) for action, row in actions.items()]
    for place, given in rows:
        if is_bad(weights := list(map(Rational, given))):
            listed = commas([*map(figure, given[:MAX_ROWS]), *[DOTS] * (len(given) > MAX_ROWS)])
            faults: Line = [" One is negative."] * (min(weights) < 0)
            faults += [" Their sum is ", figure(str(sum(weights))), ", which is above 1."] * (sum(weights) > 1)
            yield [*place, ", the weights of ", notation.environment(table["label"]), " are ", listed, ".", *faults]
            return
