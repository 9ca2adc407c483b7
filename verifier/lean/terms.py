"""The terms, rows and formulas of a statement as Lean text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from verifier.kernel.syntax import BINDERS, Tree, names, number, positive, substitute
from verifier.lean.items import Items
from verifier.lean.sorts import ITEM, Sorts, argument, outcome
from verifier.lean.text import NO_LOGARITHM, RELATIONS, Names, NotExported, bracket, listing, numeral

SUM, PRODUCT, APPLICATION, ATOM = 65, 70, 1000, 1024
"""How tightly Lean binds each."""
ENDLESS = "it takes a supremum over an endless set, and an ordered field has no limits"


class Printer:
    """`symbols` has the text of each drawn, defined or fixed symbol, and `sets` that of each set.

    Trees go through `fresh` first, so that each variable has a name of its own, which is also its place in `sorts`.
    The tree ("as", place, term) is a term that stands for a variable, and has that variable's type.
    """

    def __init__(self, sorts: Sorts) -> None:
        self.sorts, self.items = sorts, Items(sorts)
        self.names = Names.for_proofs("w", "ok", "v", "f", "Item", "World", "History", "Statement")
        self.symbols: dict[str, str] = {}
        self.sets: dict[str, str] = {}
        self.scope: dict[str, str] = {}
        self._serials = count()

    def unique(self, name: str) -> str:
        """A name that no other variable or symbol has."""
        return f"{name}\0{next(self._serials)}"

    def fresh(self, tree: Tree, variables: dict[str, str] | None = None, symbols: dict[str, str] | None = None) -> Tree:
        """`tree`, with new names for its bound variables, and the given ones for free variables and symbols."""
        variables, symbols = variables or {}, symbols or {}
        if isinstance(tree, str):
            return tree
        op, *args = tree
        if op == "var":
            return op, variables[args[0]]
        if op in BINDERS:
            new = {name: self.unique(name) for name in names(args[0])}
            binders = tuple((new[name], self.fresh(domain, {}, symbols)) for name, domain in args[0])
            between = (self.fresh(part, variables, symbols) for part in args[1:-1])
            return op, binders, *between, self.fresh(args[-1], variables | new, symbols)
        if op == "app":
            args[0] = symbols.get(args[0], args[0])
        return op, *(self.fresh(part, variables, symbols) if isinstance(part, tuple) else part for part in args)

    @contextmanager
    def binding(self, variables: Sequence[str]) -> Iterator[list[str]]:
        """Identifiers for `variables`, none of which hides another."""
        outer = dict(self.scope)
        for variable in variables:
            stem = variable.partition("\0")[0]
            options = (self.names(("variable", stem, i), stem) for i in count())
            self.scope[variable] = next(name for name in options if name not in self.scope.values())
        try:
            yield [self.scope[variable] for variable in variables]
        finally:
            self.scope = outer

    def sources(self, term: Tree) -> list[str]:
        """The places that the value of `term` comes from; none if it is computed, and so is a number."""
        match term:
            case ("var", place) | ("as", place, _):
                return [place]
            case ("app", name, *_) | ("apply", ("var", name), *_):
                return [outcome(name)]
            case ("apply", ("lambda", _, body), *_):
                return self.sources(body)
            case ("if", _, yes, no):
                return self.sources(yes) + self.sources(no)
        return [ITEM] if term[0] == "make" else []

    def members(self, domain: Tree) -> list[str]:
        """The places that the members of `domain` come from."""
        if domain[0] == "list":
            return [place for member in domain[1:] for place in self.sources(member)]
        return {"set": [f"set\0{domain[1]}"], "history": [ITEM]}.get(domain[0], [])

    def into(self, term: Tree, place: str, level: int = ATOM) -> str:
        """`term`, as a value that goes to `place`."""
        self.sorts.flow(self.sources(term), place)
        return self.typed(term, self.sorts.is_item(place), level)

    def number(self, term: Tree, level: int = 0) -> str:
        """`term`, as a number."""
        self.sorts.numeric.update(self.sources(term))
        return self.typed(term, False, level)

    def typed(self, term: Tree, as_item: bool, level: int = ATOM) -> str:
        """`term` as an item, or else as a number."""
        if self.sorts.is_item(*self.sources(term)) == as_item:
            return self._term(term, level)
        self.items.needed = True
        return bracket(f"Item.{'number' if as_item else 'value'} {self._term(term, ATOM)}", level > APPLICATION)

    def call(self, head: str, function: str, args: Sequence[Tree], level: int) -> str:
        """`head`, applied to the arguments of `function`."""
        parts = (self.into(arg, argument(function, i)) for i, arg in enumerate(args))
        return bracket(" ".join([head, *parts]), bool(args) and level > APPLICATION)

    def _term(self, term: Tree, level: int) -> str:
        if isinstance(term, str):
            return numeral(number(term))
        op, *args = term
        match op:
            case "var":
                return self.scope[args[0]]
            case "as":
                return self.typed(args[1], self.sorts.is_item(args[0]), level)
            case "app":
                return self.call(self.symbols[args[0]], args[0], args[1:], level)
            case "make":
                return self.call(*self.items.constructor(args[0], len(args) - 1), args[1:], level)
            case "apply" if args[0][0] == "var":
                return self.call(self.scope[args[0][1]], args[0][1], args[1:], level)
            case "apply":
                images = {x: self.standing_for(x, arg) for x, arg in zip(names(args[0][1]), args[1:], strict=True)}
                return self._term(substitute(args[0][2], images), level)
            case "if":
                yes, no = (self.typed(x, self.sorts.is_item(*self.sources(term)), 1) for x in args[1:])
                return bracket(f"if {self.condition(args[0])} then {yes} else {no}", level > 0)
            case "mean" if args[1][0] in ("just", "sum", "*", "+") and _is_plain(args[0], args[2]):
                return self.number(_spread(*args), level)
            case "sum" | "sup" | "mean":
                return self._over(term, level)
            case "+" | "*" if len(args) < 2:
                return self.number(args[0], level) if args else str(int(op == "*"))
            case "+" | "-" | "*" | "/":
                own = SUM if op in "+-" else PRODUCT
                parts = (self.number(arg, own + bool(i)) for i, arg in enumerate(args))
                return bracket(f" {op} ".join(parts), level > own)
            case "^":
                return bracket(f"{self.number(args[0], ATOM)} ^ {int(number(args[1]))}", level > PRODUCT + 1)
        return bracket(self._built_in(op, args), level > APPLICATION)

    def _built_in(self, op: str, args: list[Tree]) -> str:
        if op in ("max", "min"):
            return f"{'greatest' if op == 'max' else 'least'} {listing(map(self.number, args))}"
        if op == "abs":
            return f"abs {self.number(args[0], ATOM)}"
        if op == "div":
            return f"floor {self.number(('/', *args), ATOM)}"
        if op == "length":
            self.items.has_length = True
            return f"Item.length {self.typed(args[0], True)}"
        raise NotExported(NO_LOGARITHM if op == "ln" else f"the Lean library does not define {op}")

    def _over(self, term: Tree, level: int) -> str:
        op, binders, *_, body = term
        row = self.typed_row(term[2], names(binders)) if op == "mean" else ""
        with self.binding(names(binders)) as given:
            heads = [f"𝔼 {' '.join(given)} ← {row}, "]
            if op != "mean":
                heads = [f"{'∑' if op == 'sum' else '⨆'} {self.scope[x]} ∈ {self.finite(x, d)}, " for x, d in binders]
            inner = self.number(body, 0 if body[0] in ("sum", "sup") else PRODUCT)
        return bracket("".join(heads) + inner, level > 0)

    def standing_for(self, variable: str, term: Tree, domain: Tree = "any") -> Tree:
        """`term`, to be put in place of `variable`."""
        if domain == "any":
            self.sorts.flow(self.sources(term), variable)
        return "as", variable, term

    def finite(self, variable: str | None, domain: Tree) -> str:
        """The list of the members of `domain`, which `variable` ranges over."""
        if variable:
            self.sorts.flow(self.members(domain), variable)
        if domain[0] == "set":
            return self.sets[domain[1]]
        if domain[0] != "list":
            raise NotExported(ENDLESS)
        first, *rest = (self.typed(x, self.sorts.is_item(*self.members(domain)), 0) for x in domain[1:])
        return listing([f"({first} : {self.sorts.type(*self.members(domain))})", *rest])

    def inside(self, text: str, domain: Tree) -> str | None:
        """That `text` lies in `domain`; None if all of its type does."""
        if domain[0] in ("set", "list"):
            return f"{text} ∈ {self.finite(None, domain)}"
        if domain[0] == "history":
            parts = [None if part == "any" else self.members(part) for part in domain[1:]]
            lists = (self.finite(None, part) for part in domain[1:] if part != "any")
            return " ".join([self.items.history(parts), *lists, text])
        return {"nat": f"Natural {text}", "int": f"Whole {text}"}.get(domain)

    def function_type(self, function: str, arity: int, result: str | None = None) -> str:
        """The type of a function, or with no arguments of a constant."""
        arguments = (self.sorts.type(argument(function, i)) for i in range(arity))
        return " → ".join([*arguments, result or self.sorts.type(outcome(function))])

    def variable_type(self, variable: str, domain: Tree) -> str:
        """The type of a variable that ranges over `domain`."""
        self.sorts.flow(self.members(domain), variable)
        return self.function_type(variable, domain[1]) if domain[0] == "function" else self.sorts.type(variable)

    def row_type(self, places: Sequence[str]) -> str:
        """The type of a row whose outcomes have a part in each of `places`."""
        return f"Row K ({' × '.join(map(self.sorts.type, places))})"

    def typed_row(self, row: Tree, places: Sequence[str]) -> str:
        """`row`, where Lean expects no type."""
        text = self.row(row, places)
        return text if row[0] == "app" else f"({text} : {self.row_type(places)})"

    def row(self, row: Tree, places: Sequence[str], level: int = 0) -> str:
        """`row`, whose outcomes go to `places`."""
        op, *args = row
        if op == "app":
            self.sorts.widths[args[0]] = len(places)
            for i, place in enumerate(places):
                self.sorts.unify(place, outcome(args[0], i))
            return self.call(self.symbols[args[0]], args[0], args[1:], level)
        if op == "+":
            parts = [self.row(part, places, SUM + 1) for part in args] or ["[]"]
            return bracket(" ++ ".join(parts), level > (SUM if parts[1:] else APPLICATION))
        if op == "just":
            text = f"just ({', '.join(self.into(part, place, 0) for part, place in zip(args, places, strict=True))})"
            return bracket(text, level > APPLICATION)
        if op == "*":
            text = f"scale {self.number(('*', *args[:-1]), ATOM)} {self.row(args[-1], places, ATOM)}"
            return bracket(text, level > APPLICATION)
        if op == "if":
            yes, no = (self.row(part, places, 1) for part in args[1:])
            return bracket(f"if {self.condition(args[0])} then {yes} else {no}", level > 0)
        first = self.typed_row(args[1], names(args[0])) if op == "mean" else ""
        with self.binding(names(args[0])) as given:
            heads = [f"Row.andThen ({first}) <| parts {' '.join(given)} => "]
            if op == "sum":
                heads = [f"{self.finite(x, domain)}.flatMap fun {self.scope[x]} => " for x, domain in args[0]]
            return bracket("".join(heads) + self.row(args[-1], places), level > 0)

    def condition(self, formula: Tree, level: int = 0) -> str:
        """A formula with no quantifier, as it is written."""
        if formula[0] == "not":
            return bracket(f"¬{self.condition(formula[1], ATOM)}", level > 0)
        if formula[0] in RELATIONS:
            return bracket(self._relation(*formula), level == ATOM)
        return _connect(formula[0], [self.condition(part, 1) for part in formula[1:]], level)

    def formula(self, formula: Tree, level: int = 0) -> str:
        """A formula, with each negation moved inward until it is gone."""
        op, *args = positive(formula)
        if op in RELATIONS:
            return self._relation(op, *args)
        if op not in ("forall", "exists"):
            return _connect(op, [self.formula(part, 1) for part in args], level)
        with self.binding(names(args[0])):
            heads = [self._quantifier(op, variable, domain) for variable, domain in args[0]]
            return bracket("".join(heads) + self.formula(args[1], op == "exists"), level > 0)

    def _quantifier(self, op: str, variable: str, domain: Tree) -> str:
        sign, name = "∀" if op == "forall" else "∃", self.scope[variable]
        kind, inside = self.variable_type(variable, domain), self.inside(name, domain)
        if domain[0] in ("set", "list"):
            return f"{sign} {inside}, "
        return f"{sign} {name} : {kind}, " + (f"{inside} {'→' if op == 'forall' else '∧'} " if inside else "")

    def compares_items(self, op: str, left: Tree, right: Tree) -> bool:
        """Whether a relation is between items, and not numbers."""
        return op in ("==", "!=") and self.sorts.is_item(*self.sources(left), *self.sources(right))

    def _relation(self, op: str, left: Tree, right: Tree) -> str:
        if op in ("==", "!="):
            self.sorts.compare(self.sources(left) + self.sources(right))
            x, y = (self.typed(side, self.compares_items(op, left, right), SUM) for side in (left, right))
        else:
            x, y = self.number(left, SUM), self.number(right, SUM)
        if not _shows_type(left) and not _shows_type(right):
            x = f"({x} : {'Item K' if self.compares_items(op, left, right) else 'K'})"
        return f"{x} {RELATIONS[op]} {y}"


def _connect(op: str, parts: list[str], level: int) -> str:
    joined = {"and": " ∧ ", "or": " ∨ ", "implies": " → "}[op].join(parts)
    return bracket(joined, level > 0 and len(parts) > 1) if parts else str(op == "and")


def _shows_type(term: Tree) -> bool:
    """Whether Lean can tell the type of `term`. Otherwise it would take numerals for natural numbers."""
    if term[0] in ("+", "-", "*", "/") and not isinstance(term, str):
        return any(map(_shows_type, term[1:]))
    return term[0] in ("var", "app") or (term[0] == "mean" and term[2][0] == "app")


def _is_plain(binders: Tree, body: Tree) -> bool:
    return len(binders) == 1 and (isinstance(body, str) or body == ("var", binders[0][0]))


def _spread(binders: Tree, row: Tree, body: Tree) -> Tree:
    """The mean of a constant, or of the outcome itself, over a row that is written out."""
    op, *args = row
    if op == "just":
        return body if isinstance(body, str) else args[0]
    if op == "+":
        return op, *(_spread(binders, part, body) for part in args)
    return (op, *args[:-1], _spread(binders, args[-1], body)) if op in ("sum", "*") else ("mean", binders, row, body)
