"""Display trees as mathematics, in the notation of the papers. One walk serves LaTeX and the terminal."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count, groupby

from verifier.language.display import Tree
from verifier.language.reals import KERNEL
from verifier.prove.result import Finding
from verifier.report import symbols
from verifier.report.operators import Operators
from verifier.report.phrases import PHRASES
from verifier.report.symbols import AND, ATOM, IMPLIES, OR, POWER, PRODUCT, RELATION, SUM, Maths, commas, fill, join

RELATIONS = {"==": ("=", "="), "!=": (r"\neq", "≠"), ">=": (r"\geq", "≥"), "<=": (r"\leq", "≤")}
RELATIONS |= {">": (">", ">"), "<": ("<", "<")}
BINDERS = {
    "sum": (r"\sum\nolimits_{#} #", "Σ_{#} #", SUM),
    "max": (r"\max\nolimits_{#} #", "max_{#} #", SUM),
    "min": (r"\min\nolimits_{#} #", "min_{#} #", SUM),
    "all": (r"\forall #\colon\penalty0\ #", "∀#: #", IMPLIES),
}
MARKS = {"single_bit": "\u0304", "multi_bit": "\u0302", "action_bits": "\u030c"}
MAX_LENGTH, MAX_SCRIPT = 300, 8
"""The most characters in a formula, and in what is put in a subscript or applied to a history."""
EFFORTS = ((13, 40), (6, 40), (4, 40), (3, 40), (2, 40), (1, 40), (1, 6), (1, 4), (1, 2), (1, 1))
"""(operands, depth) to print, tried in turn until the formula is short enough."""
DOTS, EMPTY = Maths(r"\cdots ", "⋯", cut=True), Maths(r"\epsilon ", "ϵ")
ANYTHING, STAR = Maths(r"{\cdot}", "·"), Maths("*", "*")
ZERO, ONE = ["number", "0"], ["number", "1"]


def _names(thing: Tree) -> Iterator[str]:
    waiting = [thing]
    for part in waiting:
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, str):
            yield part


def _only_step(finding: Finding) -> list[str] | None:
    """The action and the observation of a witness that has just one of each."""
    tables = finding.witness["environments"].values() if finding.witness else ()
    actions = {action for table in tables for action in table["actions"]}
    rows = [row for table in tables for by_action in table["steps"].values() for row in by_action.values()]
    observations = {branch[0] for row in rows for branch in row}
    return [*actions, *observations] if len(actions) == len(observations) == 1 else None


class Notation:
    """Prints the trees of one finding. What is too long for a subscript gets a letter, which `where` defines.

    `used` has the operations met, for a key to the notation.
    """

    def __init__(self, finding: Finding) -> None:
        self._maps = [name for name, kind in finding.draws.items() if kind == "map from rewards to bits"]
        mentioned = [*finding.draws, finding.formulas, [a["formula"] for a in finding.assumptions]]
        mentioned += [case["formulas"] for case in finding.other_cases]
        self._taken = {symbols.name(name).text for name in set(_names(mentioned))}
        self._drawn = finding.draws
        self._owners = {symbols.name(name).text: name for name in reversed(finding.draws)}
        self._letters: dict[str, Maths] = {}
        self._definitions: list[Maths] = []
        self._operands, self._depth = EFFORTS[0]
        self._priors: set[str] = set()
        self._only = _only_step(finding)
        self._operators = Operators(mentioned, finding.draws, self._walk, self._short)
        self.used: set[str] = set()

    def __call__(self, tree: Tree) -> Maths:
        """`tree`, shortened if it is very long."""
        for self._operands, self._depth in EFFORTS:
            before = dict(self._letters), list(self._definitions), set(self._taken)
            if (shown := self._walk(tree)).width <= MAX_LENGTH or self._depth == 1:
                break
            self._letters, self._definitions, self._taken = before
        return shown

    def where(self) -> list[Maths]:
        """The definitions of the letters introduced since this was last called."""
        definitions, self._definitions = self._definitions, []
        return definitions

    def name(self, name: str) -> Maths:
        """The symbol of a draw."""
        return self._coded(name, ANYTHING) if name in self._maps else self._symbol(name)

    def _symbol(self, name: str) -> Maths:
        """The symbol for `name`; but the name as it is typed if another has that symbol, as "gamma" has that of "γ"."""
        if part := self._operators.part(name):
            return part
        symbol = symbols.name(name)
        return symbol if self._owners.setdefault(symbol.text, name) == name else symbols.word(f"“{name}”")

    def environment(self, tree: Tree) -> Maths:
        """A short symbol for an environment."""
        return self._short(tree, "ξνρ" if tree and tree[:2] == ["apply", "mixture"] else "νρ")

    def policy(self, tree: Tree) -> Maths:
        """A short symbol for a policy."""
        return self._short(tree, "π")

    def _discount(self, tree: Tree) -> Maths:
        return self._short(tree, "γ")

    def _coded(self, name: str, inner: Maths) -> Maths:
        self.used.add("code")
        if self._maps[1:]:
            return fill(r"\langle #\rangle_{#}", "⟨#⟩_#", inner, symbols.name(name))
        return fill(r"\langle #\rangle ", "⟨#⟩", inner)

    def _short(self, tree: Tree, stems: str, lettered: bool = False) -> Maths:
        if (key := stems[-1] + repr(tree)) in self._letters:
            return self._letters[key]
        self._depth += 2
        shown = self._walk(tree)
        self._depth -= 2
        room = MAX_SCRIPT + len("bar()") * shown.tex.startswith(r"\overline")
        if shown.letter or (not lettered and shown.width <= room and shown.binding >= PRODUCT):
            return shown
        options = chain(stems, (stem + "'" for stem in stems), (f"{stems[0]}_{n}" for n in count(1)))
        letter = next(found for found in map(symbols.name, options) if found.text not in self._taken)
        self._taken.add(letter.text)
        self._definitions.append(fill("# = #", "# = #", letter, shown))
        return self._letters.setdefault(key, letter)

    def _raised(self, tree: Tree, stems: str) -> Maths:
        return shown if (shown := self._walk(tree)).width <= 2 * MAX_SCRIPT else self._short(tree, stems)

    def _each(self, trees: Iterable[Tree], least: int = 6) -> list[Maths]:
        """The first few of `trees`. Operands of a sum or a connective are the first to go, so their `least` is 1."""
        listed, most = list(trees), max(self._operands, least)
        return [*map(self._walk, listed[:most]), *[DOTS] * (len(listed) > most)]

    def _walk(self, tree: Tree) -> Maths:
        match tree:
            case None:
                return ANYTHING
            case ["name", str(name)]:
                return self.name(name)
            case ["number" | "text", str(text)]:
                return self._symbol(text) if symbols.is_letter(symbols.GREEK.get(text, text)) else symbols.word(text)
            case ["more", int(left_out)]:
                return Maths(rf"\cdots\textnormal{{ ({left_out} more)}}", f"⋯ ({left_out} more)", cut=True)
            case [str(op), *args]:
                if self._depth <= 0:
                    return DOTS
                self._depth -= 1
                self.used.add(args[0] if op in ("apply", "over") else op)
                shown = self._arithmetic(tree) or self._logic(tree) or self._quantity(tree) or self._made(tree)
                shown = shown or self._bound(tree) or self._operators(tree) or self._applied(tree)
                self._depth += 1
                return shown
        return symbols.word(str(tree))

    def _applied(self, tree: Tree) -> Maths:
        name, *args = tree[tree[0] == "apply" :]
        drawn = tree[0] == "apply" and name in self._drawn
        places = [(place[0], int(place[1])) for place in PHRASES[name].places.split()] if name in PHRASES else []
        if places and not drawn and len({at for _, at in places}) == len(args):
            roles = {"e": self.environment, "p": self.policy, "d": self._discount, "x": self._walk}
            _, tex, text, binding = PHRASES[name]
            return fill(tex, text, *(roles[role](args[at]) for role, at in places), binding=binding)
        symbol = self._symbol(name)
        if args[1:] and (self._drawn[name].startswith(KERNEL) if drawn else name.endswith(".P")):
            given = commas(self._each(args[1:]))
            return fill(r"#(\penalty2000 # \mid #)", "#(# | #)", symbol, self._walk(args[0]), given)
        return fill(r"#(\penalty2000 #)", "#(#)", symbol, commas(self._each(args)))

    def _arithmetic(self, tree: Tree) -> Maths | None:
        match tree:
            case ["+", *terms]:
                parts = self._each([term for term in terms if term != ZERO] or [ZERO], 1)
                signed = [p.tighter_than(SUM if at and p.text[:1] == "−" else RELATION) for at, p in enumerate(parts)]
                return join(" +\n", " + ", signed, SUM)
            case ["-", left, right]:
                return fill("# - #", "# − #", self._walk(left), self._walk(right).tighter_than(SUM), binding=SUM)
            case ["*", ["number", "-1"], *rest] if rest:
                return fill("-#", "−#", self._walk(["*", *rest]).tighter_than(SUM), binding=SUM)
            case ["*", *factors]:
                return _product(self._each([factor for factor in factors if factor != ONE] or [ONE]))
            case ["/", top, bottom]:
                upper = self._walk(top)
                parts = [
                    upper.tighter_than(PRODUCT if top[0] in ("number", "/") else SUM),
                    self._walk(bottom).tighter_than(PRODUCT),
                ]
                return fill(r"#/\penalty900 #", "#/#", *parts, binding=PRODUCT)
            case ["^", base, exponent]:
                lower, upper = self._walk(base).tighter_than(POWER), self._raised(exponent, "kn")
                tex = "#^{#}" if "'" not in lower.tex and "^" not in lower.tex[-24:] else "#{}^{#}"
                return fill(tex, "#^#" if len(upper.text) == 1 else "#^(#)", lower, upper, binding=POWER)
            case ["max" | "min" as op, *options]:
                return fill(rf"\{op}\{{#\}}", op + "{#}", commas(self._each(options, 1)))
        return None

    def _logic(self, tree: Tree) -> Maths | None:
        match tree:
            case [op, left, right] if op in RELATIONS or op == "same_optimal":
                tex, text = RELATIONS.get(op, ("=", "="))
                return fill(f"# {tex} #", f"# {text} #", self._walk(left), self._walk(right), binding=RELATION)
            case ["same", left, right] | ["apply", "same", left, right]:
                return self._walk(["==", left, right])
            case ["and" | "or" as op]:
                return symbols.word("true" if op == "and" else "false")
            case ["and" | "or", only]:
                return self._walk(only)
            case ["and", *parts]:
                return join("\\;\\wedge\\penalty0\\;\n", " ∧ ", (p.tighter_than(OR) for p in self._each(parts, 1)), AND)
            case ["or", *parts]:
                return join("\\;\\vee\\penalty0\\;\n", " ∨ ", (p.tighter_than(AND) for p in self._each(parts, 1)), OR)
            case ["not", inner]:
                return fill(r"\neg #", "¬#", self._walk(inner).tighter_than(POWER))
            case ["implies", *sides] if len(sides) == 2:
                parts = [self._walk(side).tighter_than(IMPLIES) for side in sides]
                return fill("#\\;\\Longrightarrow\\penalty0\\;\n#", "# ⟹ #", *parts, binding=IMPLIES)
            case ["exists", name, ["tuple", *domain], ["tuple", *codomain], *cases]:
                over = [fill(r"\{#\}", "{#}", commas(self._each(letters))) for letters in (domain, codomain)]
                if domain == [["text", name]]:
                    bound = fill(r"# \in #", "# ∈ #", symbols.name(name), over[1])
                else:
                    bound = fill(r"#\colon # \to #", "#: # → #", symbols.name(name), *over)
                more = sum(case[1] if case[0] == "more" else 1 for case in cases[1:])
                body = self._walk(["or", *cases] if more < 2 else ["or", cases[0], ["more", more]])
                return fill(r"\exists\,#\colon\penalty0\ #", "∃#: #", bound, body, binding=IMPLIES)
            case ["exists_prior", name, size, body]:
                self._priors.add(name)
                parts = [symbols.name(name), symbols.word(str(size)), self._walk(body)]
                return fill(r"\exists\,# \in \Delta_{#}\colon\penalty0\ #", "∃# ∈ Δ_#: #", *parts, binding=IMPLIES)
            case ["dominates", xi, mu, code]:
                parts = [self.environment(xi), self._recoded(code), self.environment(mu)]
                tex = r"\exists\,c > 0\ \forall h\colon\penalty0\ #(#) \geq c\,#(h)"
                return fill(tex, "∃c > 0 ∀h: #(#) ≥ c·#(h)", *parts, binding=IMPLIES)
        return None

    def _bound(self, tree: Tree) -> Maths | None:
        """Binders and conditionals. Nested binders of one kind share a sign."""
        match tree:
            case ["over", "mean", names, domain, body]:
                parts = [self._range(names, domain, drawn=True), self._walk(body)]
                return fill(r"\mathbb{E}_{#}[#]", "E_{#}[#]", *parts)
            case ["apply", "variance", ["over", "mean", names, domain, body]]:
                parts = [self._range(names, domain, drawn=True), self._walk(body)]
                return fill(r"\operatorname{Var}_{#}[#]", "Var_{#}[#]", *parts)
            case ["over", "total", name, ["apply", "total", mu, pi, gamma, m, history], body]:
                summand = fill(r"# \mapsto #", "# ↦ #", symbols.name(name), self._walk(body))
                return self._indexed("S", mu, pi, gamma, m, [history], summand)
            case ["over", "derivative", name, point, body]:
                parts = [symbols.name(name), self._walk(body).tighter_than(POWER)]
                if point == ["name", name]:
                    return fill(r"\partial_{#}#", "∂_# #", *parts, binding=PRODUCT)
                parts += [symbols.name(name), self._walk(point)]
                return fill(r"[\partial_{#}#]_{# = #}", "[∂_# #]_{# = #}", *parts)
            case ["over", kind, *_]:
                ranges = []
                while tree[:2] == ["over", kind]:
                    *_, names, domain, tree = tree
                    ranges.append(self._range(names, domain))
                tex, text, binding = BINDERS[kind]
                body = self._walk(tree)
                body = body if kind == "all" or tree[0] == "over" else body.tighter_than(SUM)
                return fill(tex, text, commas(ranges), body, binding=binding)
            case ["if", condition, ["number", "1"], ["number", "0"]]:
                return fill(r"\mathbf{1}[#]", "1[#]", self._walk(condition))
            case ["if", condition, then, otherwise]:
                tex = r"(#\penalty900\textnormal{ if }#,\penalty900\textnormal{ else }#)"
                return fill(tex, "(# if #, else #)", *map(self._walk, [then, condition, otherwise]))
        return None

    def _range(self, names: str, domain: Tree, drawn: bool = False) -> Maths:
        variable = join(r"\,", " ", map(symbols.name, names.split()))
        match domain:
            case None:
                return variable
            case ["tuple", *elements]:
                return fill(r"# \in \{#\}", "# ∈ {#}", variable, commas(self._each(elements)))
            case ["apply", "times", end]:
                return fill("# < #", "# < #", variable, self._walk(end))
            case ["apply", "times", start, end]:
                return fill(r"# \leq # < #", "# ≤ # < #", self._walk(start), variable, self._walk(end))
            case ["apply", "histories", end]:
                return fill(r"\lvert #\rvert < #", "|#| < #", variable, self._walk(end))
            case ["apply", "reachable", mu, pi, end]:
                short = self._range(names, end and ["apply", "histories", end])
                parts = [short, self.environment(mu), self.policy(pi), variable]
                return fill(r"#,\ #^{#}(#) > 0", "#, #^#(#) > 0", *parts)
            case ["apply", "next_action" | "next_percept" | "next_step" | "runs", *_]:
                drawn = True
        return fill(*((r"# \sim #", "# ∼ #") if drawn else (r"# \in #", "# ∈ #")), variable, self._walk(domain))

    def _recoded(self, code: Tree) -> Maths:
        history = symbols.name("h")
        if code is None:
            return history
        if (name := str(code[1])) not in self._maps:
            self._maps.append(name)
            self._definitions.append(fill("# = #", "# = #", self.name(name), symbols.name(name)))
        return self._coded(name, history)

    def _quantity(self, tree: Tree) -> Maths | None:
        match tree:
            case ["chance", mu, history, ["tuple", action, observation, reward] as step]:
                if self._is_bare([step]):
                    return fill(r"#(# \mid #)", "#(# | #)", self.environment(mu), *map(self._walk, [reward, history]))
                parts = [self.environment(mu), commas(map(self._walk, [observation, reward]))]
                return fill(r"#(# \mid #)", "#(# | #)", *parts, commas(map(self._walk, [history, action])))
            case ["V", mu, pi, gamma, m, history, action]:
                return self._indexed("V" if action is None else "Q", mu, pi, gamma, m, [history, action])
            case ["remaining", gamma, m, history] | ["apply", "remaining", gamma, m, history]:
                life = Maths(r"\infty ", "∞") if m is None else self._raised(m, "mn")
                return fill(r"\Gamma^{#}_{#}(#)", "Γ^{#}_{#}(#)", life, self._discount(gamma), self._walk(history))
            case ["optimal", mu, gamma, m, history]:
                return self._indexed("A", mu, None, gamma, m, [history])
            case ["apply", "optimal_are", mu, gamma, m, history, ["tuple", *actions]]:
                parts = [self._walk(["optimal", mu, gamma, m, history]), commas(self._each(actions))]
                return fill(r"# = \{#\}", "# = {#}", *parts, binding=RELATION)
        return None

    def _indexed(
        self, letter: str, mu: Tree, pi: Tree, gamma: Tree, m: Tree, args: list[Tree], of: Maths | None = None
    ) -> Maths:
        life = Maths(r"\infty ", "∞") if m is None else self._raised(m, "mn")
        upper = join(",", ",", [STAR if pi is None else self.policy(pi), life])
        lower = join(",", ",", [self.environment(mu), self._discount(gamma)])
        inside = commas(self._walk(arg) for arg in args if arg is not None)
        if of is not None:
            return fill(letter + "^{#}_{#}[#](#)", letter + "^{#}_{#}[#](#)", upper, lower, of, inside)
        return fill(letter + "^{#}_{#}(#)", letter + "^{#}_{#}(#)", upper, lower, inside)

    def _made(self, tree: Tree) -> Maths | None:
        """Histories, and what constructions make."""
        match tree:
            case ["opening", first, history]:
                return fill(r"#\colon #", "#: #", self._walk(first), self._walk(history))
            case ["history"]:
                return EMPTY
            case ["history", *steps] | ["tuple", *steps] if steps and all(_is_step(step) for step in steps):
                if self._is_bare(steps):
                    return join(r"\penalty900\;", " ", self._each(step[-1] if step[3:] else step for step in steps))
                runs = [(step, len(list(run))) for step, run in groupby(steps)]
                powers = (["^", step, ["number", str(n)]] if n > 1 else step for step, n in runs)
                return join(r"\penalty900 ", "", self._each(powers))
            case ["history" | "tuple", *items]:
                return fill("(#)", "(#)", commas(self._each(items)))
            case ["apply", "then", history, *step] if len(step) == 3:
                return fill(r"#\,#", "# #", self._walk(history), self._walk(["tuple", *step]))
            case ["apply", name, inner] if name in self._maps:
                return self._coded(name, self._walk(inner))
            case ["apply", name, ["number", index]] if name in self._priors:
                return symbols.name(f"{name}_{index}")
            case ["apply", "geometric", rate]:
                return self._walk(rate)
            case ["apply", "absolute", rate]:
                return self._walk(["^", rate, ["name", "t"]])
            case ["apply", "single_bit" | "action_bits" as op, mu] | ["apply", "multi_bit" as op, mu, ["name", "d"]]:
                return self._marked(op, mu)
            case ["apply", "mixture", *pairs] if all(pair and pair[0] == "tuple" and len(pair) == 3 for pair in pairs):
                return replace(self._walk(["+", *(["*", weight, nu] for _, nu, weight in pairs)]), letter=False)
        return None

    def _is_bare(self, steps: list[Tree]) -> bool:
        """Whether these steps can be written as their rewards alone."""
        bare = all([part and part[1] for part in step[1:3]] == self._only for step in steps if step[0] != "more")
        self.used |= {"bare"} if bare else set()
        return bare

    def _marked(self, op: str, mu: Tree) -> Maths:
        inner = self.environment(mu)
        if op == "single_bit" and mu and mu[0] == "name" and not inner.letter:
            return fill(r"\overline{#}", "bar(#)", inner)
        return symbols.accented(inner if inner.letter else self._short(mu, "νρ", lettered=True), MARKS[op])


def _is_step(tree: Tree) -> bool:
    return bool(tree) and (tree[0] == "more" or (tree[0] == "tuple" and len(tree) == 4))


def _product(factors: list[Maths]) -> Maths:
    """Factors side by side, with a dot only where they would run together."""
    product = factors[0]
    if factors[1:] and (fraction := re.fullmatch(r"(\d{1,6})/(\d{1,6})", product.tex)):
        product = Maths(rf"\tfrac{{{fraction[1]}}}{{{fraction[2]}}}", f"({product.text})")
    for factor in factors[1:]:
        left = product.tighter_than(PRODUCT if "/" in product.text[-8:] and product is factors[0] else SUM)
        right = factor.tighter_than(SUM if factor.binding == ATOM or "/" not in factor.text else PRODUCT)
        dot = right.text[:1].isdigit() or (right.text[:1] == "(" and left.letter) or right is DOTS
        product = fill(r"# \cdot #" if dot else "#\\penalty1000\\,\n#", "#·#", left, right, binding=PRODUCT)
    return product
