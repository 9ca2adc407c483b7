"""History trees in TikZ. They are laid out here, so TeX only draws."""

from typing import Any, NamedTuple

from verifier.core.history import BLANK
from verifier.report.histories import Drawing, Fork, drawings
from verifier.report.machines import hides, steps
from verifier.report.notation import Notation
from verifier.report.prose import line
from verifier.report.symbols import Line, Maths, figure, fill, join
from verifier.report.tables import Witness, called, letter
from verifier.report.tex import Latex
from verifier.scalars.symbolic import Rational

MAX_WEIGHTS = 4
LINE, CHARACTER = 23, 4.4
"""In points: the height of one line of a tree, and the width of a character in it."""


class Picture(NamedTuple):
    """TikZ commands, and the words that go with them."""

    title: Latex
    commands: Latex


def _label(fork: Fork, observed: bool) -> Maths:
    shown = fork.label[fork.kind == "percept" and not observed :]
    labels = join(",", ",", (letter("_" if part is BLANK else str(part)) for part in shown))
    stem = {"action": "a", "opening": "o"}.get(fork.kind, "o,r" if observed else "r")
    return fill(stem + "{=}#", stem + "=#", labels)


def _length(shown: Maths | None) -> float:
    return 0 if shown is None else CHARACTER * shown.width + 8


class _Tree:
    """A tree that grows to the right, with one column for each level, as wide as its labels."""

    def __init__(self, root: Fork, one_action: bool) -> None:
        self._observed = len({fork.label[0] for fork in root.forks() if fork.kind == "percept"}) > 1
        for fork in root.forks() if one_action else ():
            if fork.children and fork.children[0].kind == "action":
                fork.children, fork.left_out = fork.children[0].children, fork.children[0].left_out
        self._columns = [_length(self._worth(root)) / 2]
        self._forks: list[float] = []
        level, before = root.children, self._columns[0]
        while level:
            edge = max(max(_length(_label(f, self._observed)), _length(self._chance(f))) for f in level)
            half = max(_length(self._worth(fork)) for fork in level) / 2
            self._columns.append(self._columns[-1] + before + 8 + edge + half)
            self._forks.append(self._columns[-2] + before + 6)
            level, before = [child for fork in level for child in fork.children], half
        self._count = 0
        self.commands: list[str] = []
        self._draw(root, 0, 0)

    @staticmethod
    def _worth(fork: Fork) -> Maths | None:
        return None if fork.worth is None else figure(str(fork.worth))

    @staticmethod
    def _chance(fork: Fork) -> Maths | None:
        return None if fork.chance is None else figure(str(fork.chance))

    def _draw(self, fork: Fork, level: int, top: int) -> tuple[str, float]:
        """Draw `fork` on the lines from `top` down. Return its node's name and height."""
        children, at = [], top
        for child in fork.children:
            children.append((child, *self._draw(child, level + 1, at)))
            at += child.leaves()
        heights = [y for _, _, y in children] + [-LINE * at] * bool(fork.left_out) or [-LINE * top]
        self._count += 1
        node, y, worth = f"n{self._count}", (heights[0] + heights[-1]) / 2, self._worth(fork)
        style = "exactrl dot" if worth is None else "exactrl action" if fork.kind == "action" else "exactrl history"
        self.commands.append(
            rf"\node[{style}] ({node}) at ({self._columns[level]:.1f},{y:.1f}) {{{line(worth or '')}}};"
        )
        for child, other, height in children:
            chance = self._chance(child)
            labels = f"node[above] {{{line(_label(child, self._observed))}}}"
            labels += f" node[below] {{{line(chance)}}}" if chance else ""
            style = "exactrl edge" + ",very thick" * child.marked
            self.commands.append(
                rf"\draw[{style}] ({node}) -| ({self._forks[level]:.1f},{height:.1f}) -- {labels} ({other});"
            )
        if fork.left_out:
            more = f"({self._forks[level]:.1f},{heights[-1]:.1f}) -- ++(6,0) node[right] {{{fork.left_out} more}}"
            self.commands.append(rf"\draw[exactrl edge,densely dotted] ({node}) -| {more};")
        if fork.goes_on:
            self.commands.append(rf"\node[right,inner sep=2pt] at ({node}.east) {{$\cdots$}};")
        return node, y


def _title(drawing: Drawing, witness: Witness, notation: Notation) -> Line:
    query = drawing.query
    mu = called(witness, "environments", query["environment"], notation)
    if drawing.kind != "V":
        return ["Probabilities in ", *mu]
    after: Line = [", after ", notation(steps(query["history"]))] if query["history"] else []
    if len(witness["environments"][query["environment"]]["actions"]) == 1:
        return ["Values in ", *mu, *after]
    if query["policy"] is None:
        return ["Optimal values in ", *mu, *after]
    return ["Values of ", *called(witness, "policies", query["policy"], notation), " in ", *mu, *after]


def _apart(query: dict[str, Any], notation: Notation) -> Line:
    """What tells a tree from another with the same title: its first action, or else its discount."""
    if query.get("action") is not None:
        return [", starting with ", letter(query["action"])]
    if "weights" not in query:
        return []
    weights, later = [], Rational(1)
    for now, rest in query["weights"][: MAX_WEIGHTS + 1]:
        weights.append(["number", str(later * Rational(now))])
        later *= Rational(rest)
    left_out = [["more", len(query["weights"]) - MAX_WEIGHTS]] * (len(weights) > MAX_WEIGHTS)
    return [", weights ", notation(["tuple", *weights[:MAX_WEIGHTS], *left_out])]


def trees(witness: Witness, notation: Notation) -> tuple[list[Picture], str]:
    """The history trees of a witness, and a caption."""
    drawn, pictures = drawings(witness), []
    forks = [fork for drawing in drawn for fork in drawing.root.forks()]
    titles = [_title(drawing, witness, notation) for drawing in drawn]
    for drawing, title in zip(drawn, titles, strict=True):
        apart = _apart(drawing.query, notation) if titles.count(title) > 1 else []
        tree = _Tree(drawing.root, len(witness["environments"][drawing.query["environment"]]["actions"]) == 1)
        pictures.append(Picture(line(title + apart), Latex("\n".join(tree.commands))))
    kinds = {drawing.kind for drawing in drawn}
    caption = [
        "Each edge has its probability below it.",
        "A round box holds the value of a history." * ("V" in kinds),
        "A square box holds the value of an action."
        * any("exactrl action" in picture.commands for picture in pictures),
        "A box holds the probability of the history so far; heavy edges are those in the formula." * ("P" in kinds),
        "Here r is the reward shown, which is not always the one paid."
        * any(hides(witness["environments"][drawing.query["environment"]]) for drawing in drawn),
        "The tree is shortened at the dots." * any(fork.goes_on or fork.left_out for fork in forks),
        "Numbers after ≈ are rounded." * any(r"\approx" in picture.commands for picture in pictures),
    ]
    return pictures, " ".join(filter(None, caption))
