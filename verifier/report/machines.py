"""The environments and policies of a witness as small tables."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from verifier.language.display import Tree
from verifier.report.notation import DOTS, Notation
from verifier.report.symbols import Line, Maths, commas, figure, fill, join, name, word
from verifier.report.tables import MAX_ROWS, Table, Witness, called, capped, letter, without
from verifier.report.verdicts import counted
from verifier.scalars.symbolic import Rational

MAX_MACHINES, MAX_STATE, MAX_HISTORY = 4, 8, 24
SMALL = 6
"""The most rows of a signed kernel that is shown although the reader could work it out."""


def steps(history: Sequence[Sequence[str | None]]) -> Tree:
    """A history of a witness, as a display tree."""
    return ["history", *(["tuple", *(part and ["text", part] for part in step)] for step in history)]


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
    cells: list[list[Line]] = [[[cell or ""] for cell in row] for row in rows]
    return capped(title, *without(head, cells, [column for column in idle if idle[column]]))


def _branches(table: dict[str, Any]) -> list[list[str]]:
    return [branch for rows in table["steps"].values() for row in rows.values() for branch in row]


def hides(table: dict[str, Any]) -> bool:
    """Whether an environment ever shows a reward other than the one that it pays."""
    return any(branch[1] != branch[4] for branch in _branches(table))


def _always(table: dict[str, Any], title: Line) -> Line | None:
    """A sentence for an environment that has one action, and pays in one way at every step."""
    branches, state = _branches(table), table["start"][0][0] if table["start"] else None
    simple = len(table["actions"]) == 1 and [start[1] for start in table["start"]] == ["1"] and not hides(table)
    if not simple or {branch[3] for branch in branches} != {state} or not 0 < len(branches) <= 3:
        return None
    rewards, chances = (commas(figure(branch[at]) for branch in branches) for at in (1, 2))
    if chances.text == "1":
        return [*title, " always pays ", rewards, "."]
    return [*title, " pays ", rewards, f" with {'probabilities' if branches[1:] else 'probability'} ", chances, "."]


def _environment(table: dict[str, Any], title: Line, observed: bool) -> Line | Table:
    if not observed and (sentence := _always(table, title)):
        return sentence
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
        alone = len(table["steps"]) == len(table["start"]) == 1
        title = [*title, ", with total mass ", figure(table["start"][0][1])] if alone else [*title, ", from ", begin]
    head = ["state", "action", "obs.", "reward", "shown", "prob.", "next"]
    idle = {
        "state": len(table["steps"]) == 1,
        "action": len(table["actions"]) == 1,
        "obs.": not observed,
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


def _is_needed(table: dict[str, Any], alone: bool) -> bool:
    """Whether a reader who has the drawn and the named environments needs the table of another."""
    return len(_branches(table)) <= SMALL if table["signed"] else alone or table["label"][0] == "name"


def machines(witness: Witness, notation: Notation, derived: bool = True) -> list[Line | Table]:
    """The drawn machines, the named ones, and the first few that are made from those; if not `derived`, only those
    that a reader needs.

    A policy is left out if it has no choice, if its name says all, or if `agents` shows it.
    """
    inputs = witness.get("inputs", {})
    sources = inputs.get("sources", {})
    environments = witness["environments"] | sources
    whole = {**witness, "environments": environments}
    drawn = [draw["table"] for draw in witness.get("draws", {}).values() if "table" in draw]
    observed = len({branch[0] for table in environments.values() for branch in _branches(table)}) > 1
    given = [key for key in environments if key in drawn or key in sources]
    others = [key for key in environments if key not in given]
    shown: list[Line | Table] = []
    for key in given + others[:MAX_MACHINES]:
        table = environments[key]
        few = len(others) <= MAX_MACHINES and len(_branches(table)) <= MAX_ROWS
        if (derived and few) or key in given or _is_needed(table, alone=not given):
            shown.append(_environment(table, called(whole, "environments", key, notation), observed))
    choiceless = environments and not any(table["actions"][1:] for table in environments.values())
    policies = [
        key
        for key, table in witness["policies"].items()
        if not (choiceless or key in inputs.get("agents", ()) or table["label"][:2] == ["apply", "always"])
    ]
    kept = [key for key in policies if len(policies) <= MAX_MACHINES or key in drawn]
    shown += [_policy(witness["policies"][key], called(witness, "policies", key, notation)) for key in kept]
    left_out = (len(environments) + len(policies) - len(shown)) * derived
    said = [part for block in shown if not isinstance(block, Table) for part in (*block, " ")]
    rest: list[Line] = [[f"The witness has {counted(left_out, 'more machine')}."]] if left_out else []
    return [*[said] * bool(said), *(block for block in shown if isinstance(block, Table)), *rest]


def is_bad(weights: Sequence[Rational]) -> bool:
    """Whether a row has a negative weight, or a mass above 1."""
    return min(weights, default=0) < 0 or sum(weights) > 1


def bad_row(table: dict[str, Any], notation: Notation) -> Iterator[Line]:
    """The first row of a kernel that is no semimeasure, if there is one."""
    rows: list[tuple[Line, list[str]]] = [(["At the start"], [weight for _, weight, _ in table["start"]])]
    reached: list[tuple[str, list[list[str]]]] = [(state, []) for state, _, _ in table["start"]]
    seen = {state for state, _ in reached}
    for state, past in reached:
        for action, row in table["steps"].get(state, {}).items():
            when: Line = ["After the history ", notation(steps(past))] if past else ["At the first step"]
            when += [", under the action ", letter(action)] if table["actions"][1:] else []
            rows.append((when, [branch[2] for branch in row]))
            for o, _, _, to, shown in row:
                if to not in seen:
                    seen.add(to)
                    reached.append((to, [*past, [action, o, shown]]))
    for place, given in rows:
        if is_bad(weights := list(map(Rational, given))):
            listed = commas([*map(figure, given[:MAX_ROWS]), *[DOTS] * (len(given) > MAX_ROWS)])
            faults: Line = [" One is negative."] * (min(weights) < 0)
            faults += [" Their sum is ", figure(str(sum(weights))), ", which is above 1."] * (sum(weights) > 1)
            yield [*place, ", the weights of ", notation.environment(table["label"]), " are ", listed, ".", *faults]
            return
