"""Why a witness's formula fails, in words and small tables, for the terminal and the report alike."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from verifier import replay
from verifier.language.display import Tree
from verifier.language.terms import ARITHMETIC, CONNECTIVES
from verifier.report.machines import bad_row, steps
from verifier.report.notation import RELATIONS, Notation
from verifier.report.symbols import RELATION, Line, Maths, commas, figure, fill, join, name
from verifier.report.tables import MAX_ROWS, Table, Witness, capped
from verifier.report.verdicts import counted
from verifier.scalars.symbolic import Rational

MAX_SIDES = 4
CERTIFIED = "is_environment", "dominates", "errors_bounded", "errors_end"


def parts(formula: object, *ops: str) -> Iterator[list[Any]]:
    """Each part of a ground formula whose operation is one of `ops`; a conclusion comes before its premise."""
    waiting = [formula]
    while waiting:
        if isinstance(part := waiting.pop(), list) and part:
            if isinstance(part[0], str) and part[0] in ops:
                yield part
            elif part[0] == "cases":
                waiting += [case for _, case in reversed(part[3])]
            else:
                waiting += part if part[0] == "implies" else reversed(part)


def _gap(side: dict[str, Any]) -> Rational:
    return Rational(side["left"].lstrip("≈ ")) - Rational(side["right"].lstrip("≈ "))


def _sign(side: dict[str, Any]) -> str:
    return "<" if _gap(side) < 0 else ">" if _gap(side) else "=="


def values(side: dict[str, Any]) -> Maths:
    """A comparison's two values, with the relation that they really stand in."""
    exact = "≈" not in side["left"] + side["right"]
    tex, text = RELATIONS[_sign(side)] if exact or _gap(side) else (r"\approx", "≈")
    left, right = (figure(side[place]).tighter_than(RELATION) for place in ("left", "right"))
    shown = fill(f"# {tex} #", f"# {text} #", left, right)
    if shown.cut and exact and _gap(side):
        return fill(r"#,\penalty0\textnormal{ by }#", "#, by #", shown, figure(str(abs(_gap(side)))))
    return shown


def fact(side: dict[str, Any], notation: Notation) -> Maths:
    """What is true of a comparison: each side is its value, and the values stand in this relation."""
    shown = values(side)
    (_, left, right), exact = side["formula"], "≈" not in side["left"] + side["right"]
    if shown.cut and exact:
        return fill(r"#\penalty0\textnormal{ has the sides }#", "# has the sides #", notation(side["formula"]), shown)
    if exact and not _gap(side):
        shown, literal = figure(side["left"]), ["number", side["left"]]
        return join(" = ", " = ", [*(notation(term) for term in (left, right) if term != literal), shown])
    rounded = "≈" in side["right"] and _gap(side)
    if rounded:  # the term comes before its decimal, so that two relations are never side by side
        tex, text = RELATIONS[_sign(side)]
        shown = fill(f"# {tex} # = #", f"# {text} # = #", figure(side["left"]), notation(right), figure(side["right"]))
    if left != ["number", side["left"]]:
        shown = fill("# = #", "# = #", notation(left), shown)
    if right != ["number", side["right"]] and not rounded:
        shown = fill("# = #", "# = #", shown, notation(right))
    return replace(shown, tex=shown.tex.replace(r"= {\approx}", r"\approx "), text=shown.text.replace("= ≈", "≈"))


def quantities(witness: Witness, notation: Notation) -> list[Line]:
    """The values of the quantities in the formula and the assumptions, but for those that `failure` gives."""
    given = [term for side in witness["sides"][:MAX_SIDES] for term in side["formula"][1:]]
    listed = [(term, value) for term, value in witness.get("inputs", {}).get("values", ()) if term not in given]
    equations = [fill("# = #", "# = #", notation(term), figure(value)) for term, value in listed]
    return [[*[part for equation in equations for part in (", ", equation)][1:], "."]] if equations else []


def failure(witness: Witness, notation: Notation) -> list[Line | Table]:
    """Why the formula fails: the two sides of each comparison, or the certificate."""
    match witness["formula"]:
        case ["cases", domain, codomain, cases]:
            return _cases(witness, notation, domain, codomain, cases)
        case ["exists_prior", size, comparisons, multipliers]:
            return _no_prior(witness["shown"][1], size, comparisons, multipliers, notation)
    blocks: list[Line | Table] = [[fact(side, notation), "."] for side in witness["sides"][:MAX_SIDES]]
    if left_out := len(witness["sides"][MAX_SIDES:]):
        blocks.append([f"The witness has {counted(left_out, 'more comparison')}."])
    return [*blocks, *_certificates(witness, notation)]


def brief(witness: Witness, notation: Notation) -> Line:
    """The failure in one line."""
    if sides := witness["sides"]:
        if witness["shown"][0] == "or":  # every part fails, and one that compares two plain numbers says least
            sides = sorted(sides, key=lambda side: all(term[0] == "number" for term in side["formula"][1:]))
        return [fact(sides[0], notation), "."]
    if witness["shown"] == ["or"]:
        return ["its “or” has no alternative left."]
    return ["it is false that ", notation(witness["shown"]), ". ", *next(_certificates(witness, notation), [])]


def _certificates(witness: Witness, notation: Notation) -> Iterator[Line]:
    """What shows the failure of a formula that is no comparison."""
    yield from ([reason] for reason in witness.get("reasons", ()))
    if witness["shown"][0] == "reward_independent":
        yield ["So two histories that differ only in their rewards predict differently."]
    for op, *args in parts(witness["formula"], *CERTIFIED):
        if op == "is_environment":
            yield from bad_row(witness["environments"][args[0]], notation)
        elif op == "dominates":
            yield _shrinking_cycle(witness, notation, *args)
        else:
            first, cycle = len(args[0]["path"]), counted(len(args[0]["cycle"]), "step")
            end = "From there every run comes back to it, with probability 1, so the errors never end."
            yield [
                f"The gap above is an error. It can occur at step {first}, and a cycle of {cycle} leads back to it. "
                + (end if op == "errors_end" else "So no number bounds the errors.")
            ]


def _ratio(witness: Witness, notation: Notation, *names: str) -> Maths:
    return fill("#/#", "#/#", *(notation.environment(witness["environments"][one]["label"]) for one in names))


def _shrinking_cycle(witness: Witness, notation: Notation, upper: Any, lower: Any, factor: str) -> Line:
    ratio = _ratio(witness, notation, upper["environment"], lower["environment"])
    loop, read = notation(steps(lower["loop"])), notation(steps(upper["loop"]))
    return [
        *("After the history ", notation(steps(lower["history"])), ", the cycle ", loop),
        *((", which is read as ", read, ",") if read != loop else ()),
        *(" can repeat for ever. Each turn multiplies the ratio ", ratio, " by at most ", figure(factor)),
        ", so the ratio tends to 0 and no constant will do.",
    ]


def _ground(term: Any, unknown: str) -> Tree:
    """A ground term or formula as a display tree, with each query's value in its place."""
    if isinstance(term, str):
        return ["number", term]
    op, *args = term
    if op == "term":
        return ["text", f"term {args[0]} of the witness"]
    if op == "if":
        return _ground(args[1] or args[2], unknown)
    if op == "implies" and args[1] is None:
        return ["not", _ground(args[0], unknown)]
    if op == "unknown":
        return ["name", f"{unknown}_{args[0]}"]
    if op in replay.QUERIES:
        return ["number", args[1]]
    if op not in (*ARITHMETIC, *RELATIONS, *CONNECTIVES, "log"):
        return ["text", op]
    operands = [_ground(arg, unknown) for arg in args]
    return [op, *(sorted(operands, key=lambda tree: tree[0] != "number") if op == "*" else operands)]


def _cases(witness: Witness, notation: Notation, domain: Any, codomain: Any, cases: Any) -> list[Line | Table]:
    (_, variable, _, options, *_), sides = witness["shown"], witness["sides"]
    one_each = all(case[0] in RELATIONS for _, case in cases) and len(sides) >= len(cases[:MAX_ROWS])
    failing: dict[Maths, list[Maths]] = {}
    for at, (images, case) in enumerate(cases[:MAX_ROWS]):
        chosen = notation(
            options[1 + at] if domain == [variable] else ["tuple", *(["text", codomain[i]] for i in images)]
        )
        failing.setdefault(fact(sides[at], notation) if one_each else notation(_ground(case, "")), []).append(chosen)
    rows: list[list[Line]] = [[[commas(chosen)], [why]] for why, chosen in failing.items()]
    title: Line = ["Every choice of ", name(variable), f" fails ({counted(len(cases), 'case')})."]
    if domain != [variable]:
        title += [" A map is given by its images of ", notation(["tuple", *(["text", x] for x in domain)]), "."]
    head = ["choice", "why it fails" if one_each else "what it needs, with the values put in"]
    return [Table(title, head, rows, len(cases[MAX_ROWS:]), wide=1)]


def _no_prior(
    unknown: str, size: int, comparisons: Any, multipliers: list[str], notation: Notation
) -> list[Line | Table]:
    used = [(c, y) for c, y in zip(comparisons, multipliers, strict=True) if Rational(y)]
    rows: list[list[Line]] = [[[notation(_ground(c, unknown))], [figure(y)]] for c, y in used]
    title: Line = [f"Of {counted(len(comparisons), 'constraint')} on the prior, these cannot hold together."]
    return [
        capped(title, ["constraint", "multiplier"], rows, wide=0),
        [
            "Added with these multipliers, they give one linear constraint. It fails at each of the"
            f" {counted(size, 'prior')} with all weight in one place, and so at every prior."
        ],
    ]
