"""A witness in words and small tables, for the terminal and the report alike."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from verifier import replay
from verifier.algebra.symbolic import Rational
from verifier.proof.display import Tree
from verifier.proof.terms import ARITHMETIC, CONNECTIVES
from verifier.report.notation import DOTS, RELATIONS, Notation
from verifier.report.symbols import Line, Maths, commas, figure, fill, join, name, word
from verifier.report.verdicts import counted

Witness = dict[str, Any]
MAX_ROWS, MAX_MACHINES, MAX_SIDES, MAX_STATE = 12, 4, 4, 8


class Table(NamedTuple):
    """`wide` is the column that holds formulas, and may wrap. `left_out` counts the rows that are not shown."""

    title: Line
    head: list[str]
    rows: list[list[Line]]
    left_out: int = 0
    wide: int | None = None


def _table(title: Line, head: list[str], rows: Sequence[list[Line]], wide: int | None = None) -> Table:
    return Table(title, head, list(rows[:MAX_ROWS]), max(len(rows) - MAX_ROWS, 0), wide)


def letter(text: str | None) -> Maths:
    """An action, observation or reward of a witness."""
    return Maths(r"{\cdot}", "·") if text is None else Maths(r"\textnormal{--}", "–") if text == "_" else word(text)


def steps(history: Sequence[Sequence[str | None]]) -> Tree:
    """A history of a witness, as a display tree."""
    return ["history", *(["tuple", *(part and ["text", part] for part in step)] for step in history)]


def parts(formula: Any, *ops: str) -> Iterator[list[Any]]:
    """Each part of a ground formula whose operation is one of `ops`; a conclusion comes before its premise."""
    waiting = [formula]
    while waiting:
        if isinstance(part := waiting.pop(), list) and part:
            if isinstance(part[0], str) and part[0] in ops:
                yield part
            else:
                waiting += part if part[0] == "implies" else reversed(part)


def values(side: dict[str, Any]) -> Maths:
    """A comparison's two values, with the relation that they really stand in."""
    left, right = side["left"], side["right"]
    gap = Rational(left.lstrip("≈ ")) - Rational(right.lstrip("≈ "))
    tex, text = RELATIONS["<" if gap < 0 else ">" if gap else "=="]
    if not gap and "≈" in left + right:
        tex, text = r"\approx", "≈"
    shown = fill(f"# {tex} #", f"# {text} #", figure(left), figure(right))
    if shown.cut and gap and "≈" not in left + right:
        return fill(r"#,\penalty0\textnormal{ by }#", "#, by #", shown, figure(str(abs(gap))))
    return shown


def failure(witness: Witness, notation: Notation) -> list[Line | Table]:
    """Why the formula fails: the two sides of each comparison, or the certificate."""
    match witness["formula"]:
        case ["cases", domain, codomain, cases]:
            return _cases(witness, notation, domain, codomain, cases)
        case ["exists_prior", size, comparisons, multipliers]:
            return _no_prior(witness["shown"][1], size, comparisons, multipliers, notation)
    blocks: list[Line | Table] = []
    for side in witness["sides"][:MAX_SIDES]:
        rows: list[list[Line]] = [
            [[place], [notation(tree)], [figure(side[place])]]
            for place, tree in zip(("left", "right"), side["formula"][1:], strict=True)
        ]
        asked = notation([side["relation"], ["text", "left"], ["text", "right"]])
        title: Line = ["The formula compares ", asked, ", and the values are ", values(side), "."]
        blocks.append(Table(title, ["side", "term", "value"], rows, wide=1))
    if left_out := len(witness["sides"][MAX_SIDES:]):
        blocks.append([f"The witness has {counted(left_out, 'more comparison')}."])
    return [*blocks, *_certificates(witness, notation)]


def brief(witness: Witness, notation: Notation) -> Line:
    """The failure in one line."""
    if witness["sides"]:
        side = witness["sides"][0]
        return [notation(side["formula"]), " has the sides ", values(side), "."]
    return next(_certificates(witness, notation), [notation(witness["shown"]), " fails."])


def _certificates(witness: Witness, notation: Notation) -> Iterator[Line]:
    """What shows the failure of a formula that is no comparison."""
    ops = "is_environment", "dominates", "dominates_repeating", "errors_bounded", "errors_end"
    for op, *args in parts(witness["formula"], *ops):
        if op == "is_environment":
            yield from _bad_row(witness["environments"][args[0]], notation)
        elif op == "dominates":
            yield _shrinking_cycle(witness, notation, *args)
        elif op == "dominates_repeating":
            yield _vanishing_ratio(witness, notation, args[0])
        else:
            before, cycle = counted(len(args[0]["path"]) - 1, "step"), counted(len(args[0]["cycle"]), "step")
            end = "From there every run comes back to it, with probability 1, so the errors never end."
            yield [
                f"An error is possible after {before}, and a cycle of {cycle} leads back to it. "
                + (end if op == "errors_end" else "So no number bounds the errors.")
            ]


def _ratio(witness: Witness, notation: Notation, *names: str) -> Maths:
    return fill("#/#", "#/#", *(notation.environment(witness["environments"][one]["label"]) for one in names))


def _shrinking_cycle(witness: Witness, notation: Notation, upper: Any, lower: Any, factor: str) -> Line:
    ratio = _ratio(witness, notation, upper["environment"], lower["environment"])
    loop, read = notation(steps(lower["loop"])), notation(steps(upper["loop"]))
    return [
        *("After the history ", notation(steps(lower["history"])), ", the cycle ", loop),
        *([", which is read as ", read, ","] if read != loop else []),
        *(" can repeat for ever. Each turn multiplies the ratio ", ratio, " by at most ", figure(factor)),
        ", so the ratio tends to 0 and no constant will do.",
    ]


def _vanishing_ratio(witness: Witness, notation: Notation, query: dict[str, Any]) -> Line:
    def polynomial(coefficients: Sequence[str]) -> Tree:
        powers = [["number", "1"], ["name", "n"], *(["^", ["name", "n"], ["number", str(k)]] for k in range(2, 65))]
        return ["+", *(["*", ["number", c], x] for c, x in zip(coefficients, powers, strict=False) if c != "0")]

    ratio = _ratio(witness, notation, query["upper"], query["lower"])
    return [
        *(
            "After n repeats, the step has the probability ",
            notation(["/", *map(polynomial, (query["top"], query["bottom"]))]),
        ),
        *(". By induction on n, ", fill("(#)^{#}", "(#)^#", ratio, figure(str(query["power"])))),
        *(" is at most a constant over ", notation(polynomial(["1", query["slope"]])), ", so the ratio tends to 0."),
    ]


def is_bad(weights: Sequence[Rational]) -> bool:
    """Whether a row has a negative weight, or a mass above 1."""
    return min(weights, default=0) < 0 or sum(weights) > 1


def _bad_row(table: dict[str, Any], notation: Notation) -> Iterator[Line]:
    states = _short_names(_states(table), "s")
    rows: list[tuple[Line, list[str]]] = [(["At the start"], [weight for _, weight, _ in table["start"]])]
    for state, actions in table["steps"].items():
        rows += [
            (["In state ", states[state], ", after action ", letter(a)], [b[2] for b in row])
            for a, row in actions.items()
        ]
    for place, given in rows:
        if is_bad(weights := list(map(Rational, given))):
            listed = commas([*map(figure, given[:MAX_ROWS]), *[DOTS] * (len(given) > MAX_ROWS)])
            faults: Line = [" One is negative."] * (min(weights) < 0)
            faults += [" Their sum is ", figure(str(sum(weights))), ", which is above 1."] * (sum(weights) > 1)
            yield [*place, ", the weights of ", notation.environment(table["label"]), " are ", listed, ".", *faults]
            return


def _ground(term: Any, unknown: str) -> Tree:
    """A ground term or formula as a display tree, with each query's value in its place."""
    if isinstance(term, str):
        return ["number", term]
    op, *args = term
    if op == "unknown":
        return ["name", f"{unknown}_{args[0]}"]
    if op in replay.QUERIES:
        return ["number", args[1]]
    if op not in (*ARITHMETIC, *RELATIONS, *CONNECTIVES, "log"):
        return ["text", op]
    operands = [_ground(arg, unknown) for arg in args]
    return [op, *(sorted(operands, key=lambda tree: tree[0] != "number") if op == "*" else operands)]


def _cases(
    witness: Witness, notation: Notation, domain: list[str], codomain: list[str], cases: Any
) -> list[Line | Table]:
    variable, shown = witness["shown"][1], witness["shown"][4:]
    rows: list[list[Line]] = []
    for at, (images, case) in enumerate(cases[:MAX_ROWS]):
        pairs = [
            fill(r"# \mapsto #", "# ↦ #", letter(x), letter(codomain[i])) for x, i in zip(domain, images, strict=True)
        ]
        chosen = (
            notation(witness["shown"][3][1 + at])
            if domain == [variable]
            else commas(pairs[:6] + [DOTS] * (len(pairs) > 6))
        )
        rows.append([[chosen], [notation(shown[at])], [notation(_ground(case, ""))]])
    title: Line = ["Every choice of ", name(variable), f" fails ({counted(len(cases), 'case')})."]
    return [Table(title, ["choice", "what it needs", "what fails"], rows, len(cases) - len(rows), wide=1)]


def _no_prior(
    unknown: str, size: int, comparisons: Any, multipliers: list[str], notation: Notation
) -> list[Line | Table]:
    used = [(c, y) for c, y in zip(comparisons, multipliers, strict=True) if Rational(y)]
    rows: list[list[Line]] = [[[notation(_ground(c, unknown))], [figure(y)]] for c, y in used]
    title: Line = [f"Of {counted(len(comparisons), 'constraint')} on the prior, these cannot hold together."]
    return [
        _table(title, ["constraint", "multiplier"], rows, wide=0),
        [
            "Added with these multipliers, they give one linear constraint. It fails at each of the"
            f" {counted(size, 'prior')} with all weight in one place, and so at every prior."
        ],
    ]


def _states(table: dict[str, Any]) -> list[str]:
    reached = [branch[3] for rows in table["steps"].values() for row in rows.values() for branch in row]
    return list(dict.fromkeys([*(state for state, _, _ in table["start"]), *table["steps"], *reached]))


def _short_names(names: list[str], stem: str) -> dict[str, Maths]:
    if all(len(given) <= MAX_STATE and "(" not in given and given != "ε" for given in names):
        return {given: letter(given) for given in names}
    return {given: name(f"{stem}_{at}") for at, given in enumerate(names)}


def _without_constants(title: Line, head: list[str], rows: list[list[Maths | None]], optional: set[str]) -> Table:
    """A table without those `optional` columns that say nothing."""
    kept = [at for at, column in enumerate(head) if column not in optional or len({row[at] for row in rows}) > 1]
    cells: list[list[Line]] = [[[row[at] or ""] for at in kept] for row in rows]
    return _table(title, [head[at] for at in kept], cells)


def _environment(table: dict[str, Any], notation: Notation) -> Table:
    states = _short_names(_states(table), "s")
    hides = any(b[1] != b[4] for rows in table["steps"].values() for row in rows.values() for b in row)
    rows: list[list[Maths | None]] = []
    for state, action in product(table["steps"], table["actions"]):
        merged: dict[tuple[str, ...], Rational] = {}
        for o, r, p, to, shown in table["steps"][state].get(action, ()):
            merged[o, r, shown, to] = merged.get((o, r, shown, to), 0) + Rational(p)
        for (o, r, shown, to), p in merged.items():
            seen = letter(shown) if hides else None
            following = states[to] if to in table["steps"] else None
            rows.append([states[state], letter(action), letter(o), figure(r), seen, figure(str(p)), following])
        if not merged and action in table["steps"][state]:
            rows.append([states[state], letter(action), None, None, None, figure("0"), None])
    starts = [fill(r"#\ (#)", "# (#)", states[state], figure(weight)) for state, weight, _ in table["start"][:3]]
    title: Line = [notation.environment(table["label"])]
    if len(states) > 1 or [weight for _, weight, _ in table["start"]] != ["1"]:
        certain = table["start"] and table["start"][0][1] == "1" and len(starts) == 1
        begin = (
            states[table["start"][0][0]] if certain else join(",\\ ", ", ", starts + [DOTS] * (len(table["start"]) > 3))
        )
        title += [", from ", begin]
    head = ["state", "action", "obs.", "reward", "shown", "prob.", "next"]
    optional = {
        "shown",
        *(["action"] * (len(table["actions"]) == 1)),
        *(["obs."] * (len(rows) > 1 or len(states) == 1)),
    }
    optional |= {"state", "next"} if len(table["steps"]) == 1 else set()
    return _without_constants(title, head, rows, optional)


def _policy(table: dict[str, Any], notation: Notation) -> Table:
    memories = _short_names(list(table["act"]), "z")
    for memory in memories:
        if memory == "ε" or (memory.startswith("(") and len(memory) <= 24):
            memories[memory] = Maths(r"\epsilon ", "ϵ") if memory == "ε" else word(memory)
    rows: list[list[Maths | None]] = [
        [memories[memory], letter(action), figure(p)]
        for memory, row in table["act"].items()
        for action, p in row.items()
    ]
    return _without_constants([notation.policy(table["label"])], ["memory", "action", "prob."], rows, {"memory"})


def machines(witness: Witness, notation: Notation) -> list[Line | Table]:
    """The tables of the environments and policies. A policy that has no choice is left out."""
    environments = list(witness["environments"].values())
    policies = list(witness["policies"].values()) if any(table["actions"][1:] for table in environments) else []
    shown: list[Line | Table] = [_environment(table, notation) for table in environments[:MAX_MACHINES]]
    shown += [_policy(table, notation) for table in policies[:MAX_MACHINES]]
    if left_out := len(environments) + len(policies) - len(shown):
        shown.append([f"The witness has {counted(left_out, 'more machine')}."])
    return shown
