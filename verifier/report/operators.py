"""The operators and values of MDPs as mathematics. An MDP's name is a subscript only where there are several."""

from collections.abc import Callable, Iterator

from verifier.language.display import Tree
from verifier.report import symbols
from verifier.report.symbols import ATOM, POWER, PRODUCT, SUM, Maths, commas, fill

PARTS = {"gamma": "γ", "r": "r", "P": "P"}
"""The symbols of the draws "M.gamma", "M.r" and "M.P"."""
_OF_AN_MDP = ("mdp.V", "mdp.Q", "mdp.T", "mdp.P", "mdp.backup", "mdp.total")
_AROUND = {
    "mdp.norm": (r"\lVert #\rVert ", "‖#‖"),
    "mdp.span": (r"\operatorname{span}(#)", "span(#)"),
    "mdp.largest": (r"\max(#)", "max(#)"),
    "mdp.smallest": (r"\min(#)", "min(#)"),
}
STAR = Maths("*", "*")


def _parts(tree: Tree) -> Iterator[Tree]:
    waiting = [tree]
    for part in waiting:
        if isinstance(part, list):
            yield part
            waiting += part


class Operators:
    """Prints the trees whose names start with "mdp.". `short` gives a long tree one of some letters."""

    def __init__(
        self, mentioned: Tree, draws: dict[str, str], walk: Callable[[Tree], Maths], short: Callable[..., Maths]
    ) -> None:
        self._walk, self._short = walk, short
        owners = {repr(part[2]) for part in _parts(mentioned) if part[:1] == ["apply"] and part[1] in _OF_AN_MDP}
        drawn = [words for words in draws.values() if words.startswith("MDP")]
        self._several, self._discounts = len(owners) > 1 or len(drawn) > 1, drawn.count("MDP") > 1 or "gamma" in draws

    def part(self, name: str) -> Maths | None:
        """The symbol of an MDP's discount, rewards or transitions."""
        owner, _, part = name.rpartition(".")
        if not owner or part not in PARTS:
            return None
        letter = symbols.name(PARTS[part])
        several = self._discounts if part == "gamma" else self._several
        return fill("#_{#}", "#_#", letter, symbols.name(owner)) if several else letter

    def __call__(self, tree: Tree) -> Maths | None:
        walk = self._walk
        match tree:
            case ["apply", "mdp.V" | "mdp.Q" as op, mdp, *pi]:
                return self._indexed(op[-1], mdp, self._short(pi[0], "π") if pi else STAR)
            case ["apply", "mdp.T" | "mdp.P" as op, mdp, v, *pi]:
                return _acting(self._indexed(op[-1], mdp, self._short(pi[0], "π") if pi else None), walk(v))
            case ["apply", "mdp.backup", mdp, v]:
                later = _acting(self._indexed("P", mdp, None), walk(v))
                return fill(r"# + \gamma #", "# + γ#", self._indexed("r", mdp, None), later, binding=SUM)
            case ["apply", "mdp.total", mdp, pi, f]:
                chain = self._indexed("P", mdp, self._short(pi, "π"))
                return _acting(fill(r"(I - \gamma #)^{-1}", "(I − γ#)⁻¹", chain), self._averaged(pi, f))
            case ["apply", "mdp.mean", pi, q]:
                return _acting(fill(r"\mathbb{E}_{#}", "E_#", self._short(pi, "π")), walk(q), "[]")
            case ["apply", "mdp.best" | "mdp.sum" as op, q]:
                tex, text = (r"\max", "max") if op == "mdp.best" else (r"\sum", "Σ")
                return fill(tex + r"\nolimits_a #", text + "_a #", walk(q).tighter_than(SUM), binding=SUM)
            case ["apply", "mdp.paying", mdp, r]:
                return fill(r"#\textnormal{ with rewards }#", "# with rewards #", self._mdp(mdp), walk(r), binding=0)
            case ["apply", "mdp.tv", *sides]:
                return fill(r"\operatorname{TV}(#)", "TV(#)", commas(map(self._mdp, sides)))
            case ["apply", "mdp.distance", *sides]:
                return fill(r"\operatorname{TV}_{s,a}(#)", "TV_{s,a}(#)", commas(map(self._mdp, sides)))
            case ["apply", "mdp.entry", x, *place] | ["entry", x, *place]:
                return fill("#(#)", "#(#)", walk(x).tighter_than(POWER), commas(map(walk, place)))
            case ["apply", str(op), x] if op in _AROUND:
                return fill(*_AROUND[op], walk(x))
        return None

    def _averaged(self, pi: Tree, f: Tree) -> Maths:
        """What `total` sums. A function that plainly reads the action is averaged over it first."""
        reads = (f[0] == "name" and f[1].endswith(".r")) or f[:2] in (["apply", "mdp.Q"], ["apply", "mdp.backup"])
        return self._walk(["apply", "mdp.mean", pi, f] if reads else f)

    def _mdp(self, tree: Tree) -> Maths:
        return self._short(tree, "NL")

    def _indexed(self, letter: str, mdp: Tree, upper: Maths | None) -> Maths:
        shown = Maths(letter, letter)
        if upper is not None:
            raised = "##" if upper is STAR else "#^#" if len(upper.text) == 1 else "#^{#}"
            shown = fill("#^{#}", raised, shown, upper)
        return fill("#_{#}", "#_#", shown, self._mdp(mdp)) if self._several else shown


def _acting(operator: Maths, operand: Maths, brackets: str = "()") -> Maths:
    """An operator and what it acts on, as in Tv or T(u − v)."""
    if operand.binding < ATOM or brackets != "()":
        pattern = f"#{brackets[0]}#{brackets[1]}"
        return fill(pattern, pattern, operator, operand)
    return fill(r"#\,#", "##" if len(operator.text) == 1 else "# #", operator, operand, binding=PRODUCT)
