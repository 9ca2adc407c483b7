"""What a statement gives: its symbols, the equations that define them, and the facts that a proof may start from."""

from collections.abc import Iterator

from .grammar import require
from .syntax import Tree, anything, bind, names, need, parts, read, var

X, Y = var("x"), var("y")


def _indicator(relation: str, value: str, premise: str) -> Tree:
    test = ("if", (relation, X, Y), "1", "0")
    return "forall", anything("x", "y"), ("implies", (premise, X, Y), ("==", test, value))


def _if_positive(variables: str, conclusion: Tree) -> Tree:
    return "forall", anything(*variables), ("implies", ("and", *((">", var(x), "0") for x in variables)), conclusion)


ARITHMETIC: dict[str, Tree] = {
    "square": ("forall", anything("x"), (">=", ("*", X, X), "0")),
    "quotient": ("forall", anything("x"), ("implies", ("!=", X, "0"), ("==", ("*", X, ("/", "1", X)), "1"))),
    "natural": ("forall", (("x", "nat"),), (">=", X, "0")),
    "whole": ("forall", (("x", "int"),), ("implies", (">", X, "0"), (">=", X, "1"))),
    "ln.tangent": _if_positive("x", ("<=", ("ln", X), ("-", X, "1"))),
    "ln.product": _if_positive("xy", ("==", ("ln", ("*", X, Y)), ("+", ("ln", X), ("ln", Y)))),
    "if.equal": _indicator("==", "1", "=="),
    "if.unequal": _indicator("==", "0", "!="),
    "if.at_least": _indicator(">=", "1", ">="),
    "if.below": _indicator(">=", "0", "<"),
}
"""What holds of the real numbers, besides the laws of an ordered ring."""
BOUNDS = {"at_least": ">=", "above": ">", "at_most": "<=", "below": "<"}


class Theory:
    """`values` has the domain of each symbol that has one. Those in `bounded` are bounded functions.

    `members` has the known members of each finite set. `sups` lists (variables, term) that must be bounded for the
    fixed points to exist.
    """

    def __init__(self, statement: Tree) -> None:
        statement = read(statement)
        self.arities: dict[str, int] = {}
        self.values: dict[str, Tree] = {}
        self.members: dict[str, Tree] = {}
        self.clauses: dict[str, Tree] = {}
        self.rows: set[str] = set()
        self.bounded: set[str] = set()
        self.sups: list[tuple[Tree, Tree]] = []
        self.facts = dict(ARITHMETIC)
        self._machines = statement.get("machines", {})
        for draw in statement["draws"]:
            {"set": self._set, "function": self._function, "row": self._row}[draw["is"]](draw["name"], draw)
        for definition in statement["definitions"]:
            self._derive(definition)
        for i, assumption in enumerate(statement["assumptions"]):
            self._fact(f"assumption.{i}", assumption["formula"])
        self.goal = ("and", *(goal["formula"] for goal in statement["goals"]))
        require("formula", self.goal, self.arities)
        need(statement["goals"], "the statement asserts nothing")

    def _declare(self, name: str, arity: int) -> None:
        need(name not in self.arities, f"{name} is declared twice")
        self.arities[require("name", name, {})] = arity

    def _fact(self, name: str, formula: Tree) -> None:
        require("formula", formula, self.arities)
        need(name not in self.facts, f"two facts are called {name}")
        self.facts[name] = formula

    def _bounds(self, name: str, draw: Tree, binders: Tree, term: Tree) -> None:
        for key in BOUNDS.keys() & draw.keys():
            require("term", draw[key], {})
            self._fact(f"{name}.{key}", bind("forall", binders, (BOUNDS[key], term, draw[key])))

    def _set(self, name: str, draw: Tree) -> None:
        need(name not in self.members, f"{name} is declared twice")
        self.members[name] = draw.get("holds", ())
        require("row", ("just", *self.members[name]), {})
        self._bounds(name, draw, (("x", ("set", name)),), X)

    def _applied(self, name: str, domains: Tree) -> tuple[Tree, Tree]:
        require("domain", ("history", *domains), self.arities)
        self._declare(name, len(domains))
        binders = tuple((f"x{i}", domain) for i, domain in enumerate(domains))
        return binders, ("app", name, *map(var, names(binders)))

    def _function(self, name: str, draw: Tree) -> None:
        binders, term = self._applied(name, draw.get("of", ()))
        self.values[name] = domain = draw.get("values", "any")
        require("domain", domain, {})
        self._bounds(name, draw, binders, term)
        if domain[0] == "list":
            self._fact(f"{name}.options", bind("forall", binders, options(term, domain)))
        if draw.keys() & {"at_least", "above"} and draw.keys() & {"at_most", "below"}:
            self.bounded.add(name)

    def _row(self, name: str, draw: Tree) -> None:
        binders, p = self._applied(name, draw["of"] + draw["over"])
        given, outcome = binders[: len(draw["of"])], binders[len(draw["of"]) :]
        self._fact(f"{name}.sign", ("forall", binders, (">" if draw.get("positive") else ">=", p, "0")))
        mass = ("<=" if draw.get("semimeasure") else "==", ("sum", outcome, p), "1")
        self._fact(f"{name}.mass", bind("forall", given, mass))
        if draw.get("deterministic"):
            self._fact(f"{name}.deterministic", ("forall", binders, ("==", ("*", p, p), p)))
        self.bounded.add(name)

    def _derive(self, definition: Tree) -> None:
        kind = definition.get("is", "function")
        if kind == "fixed point":
            self._fixed_point(definition)
        elif kind in ("function", "row"):
            self._define(definition["name"], definition["clauses"], kind == "row")
        elif kind in ("after", "belief"):
            self._follow(definition["name"], self._machines[definition["machine"]], kind == "belief")
        else:
            need(kind in ("value", "action value"), f"there is no definition of the kind {kind}")
            self._value(definition)

    def _define(self, name: str, clauses: Tree, is_row: bool) -> None:
        """A function calls only earlier ones, and itself on a part of its first argument. So it is well defined."""
        self._declare(name, len(clauses[0][0]))
        self.clauses[name] = clauses
        self.rows |= {name} if is_row else set()
        for patterns, body in clauses:
            require("pattern", ("make", name, *patterns), {})
            bound = [part[1] for pattern in patterns for part, _ in parts(pattern) if part[0] == "var"]
            need(len(patterns) == self.arities[name] and len(set(bound)) == len(bound), f"a clause of {name} is bad")
            require("row" if is_row else "term", body, self.arities, anything(*bound))
            for call, inner in parts(body):
                if call[:2] == ("app", name):
                    smaller = [part for part, _ in parts(patterns[0])][1:]
                    need(call[2] in smaller and call[2][0] == "var" and call[2][1] not in inner, f"{name} may not end")

    def _follow(self, name: str, machine: Tree, weighs: bool) -> None:
        """The state after a history, from a given one; or the row of (first observation, state) jointly with it."""
        h, a, o, r, s, first = map(var, ("h", "a", "o", "r", "s", "first"))
        empty, longer = ("make", "empty"), ("make", "then", h, a, o, r)
        if not weighs:
            step = ("app", machine["after"], ("app", name, h, s), a, o, r)
            return self._define(name, (((empty, s), s), ((longer, s), step)), False)
        seen = ("if", ("and", ("==", var("o'"), o), ("==", var("shown"), r)), "1", "0")
        moved = _step(machine, s, a, ("*", seen, ("just", first, var("s'"))))
        later = ("mean", anything("first", "s"), ("app", name, h), moved)
        return self._define(name, (((empty,), ("app", machine["start"])), ((longer,), later)), True)

    def _value(self, definition: Tree) -> None:
        """Bellman's recursion, on (steps left, [time, [age]], place, [first action]).

        The place is the state and the policy's memory. With no policy it is the state, which must follow from what
        the agent sees; or else a history, and then the value is weighted by the history's probability.
        """
        name, environment, discount = definition["name"], self._machines[definition["machine"]], definition["discount"]
        policy, belief = definition["policy"] and self._machines[definition["policy"]], definition.get("belief")
        n, t, age, s, z, a, o, shown = map(var, ("n", "t", "age", "s", "z", "a", "o'", "shown"))
        clock = () if "rate" in discount else (t, age) if discount.get("ages") else (t,)
        now, later = (("app", discount[k], *clock) for k in ("now", "later")) if clock else ("1", discount["rate"])
        if not clock:
            require("term", later, self.arities)
        future = ("app", definition.get("value", name), n, *((("+", t, "1"), *clock[1:]) if clock else ()))
        paid = ("*", now, var("paid"))
        if belief:
            need(not policy, "only the optimal value is defined on beliefs")
            mean = ("mean", anything("first", "x"), ("app", belief, s), _step(environment, var("x"), a, paid))
            onward = ("*", later, (*future, ("make", "then", s, a, o, shown)))
            q: Tree = ("+", mean, ("mean", anything("o'", "shown"), ("app", environment["percepts"]), onward))
        else:
            need(policy or environment["after"], "a maximum is taken over a state that the agent does not know")
            memory = [("app", policy["after"], z, a, o, shown)] if policy else []
            q = _step(environment, s, a, ("+", paid, ("*", later, (*future, var("s'"), *memory))))
        place = (*clock, s, z) if policy else (*clock, s)
        if definition["is"] == "action value":
            place += (a,)
        elif policy:
            q = ("mean", anything("a"), ("app", policy["act"], z), q)
        else:
            q = ("sup", (("a", environment["actions"]),), q)
        self._define(name, (((("done",), *place), "0"), ((("more", n), *place), q)), False)

    def _fixed_point(self, definition: Tree) -> None:
        """Bounded functions with W = max(reward + rate·mean of the next W). They exist if the backup contracts."""
        rate, members, earlier = definition["rate"], definition["members"], dict(self.arities)
        conditions, equations = [(">=", rate, "0"), ("<", rate, "1")], []
        require("term", rate, earlier)
        for member in members:
            self._declare(member["name"], len(member["over"]))
            self.bounded.add(member["name"])
        for member in members:
            over, choice, row = member["over"], member.get("choose", ()), member["next"]
            need(all(domain[0] in ("set", "list") for _, domain in choice), "the actions are not finitely many")
            require("term", member["reward"], earlier, over + choice)
            self.sups.append((over + choice, member["reward"]))
            conditions += _signs(row, over + choice, earlier)
            conditions.append(bind("forall", over + choice, ("<=", ("mean", anything("W"), row, "1"), "1")))
            backup = ("+", member["reward"], ("*", rate, ("mean", anything("W"), row, var("W"))))
            value = ("app", member["name"], *map(var, names(over)))
            need(len(set(names(over))) == len(over), "a variable is bound twice")
            equations.append(bind("forall", over, ("==", value, bind("sup", choice, backup))))
        self._fact(f"{definition['name']}.equation", ("implies", ("and", *conditions), ("and", *equations)))


def options(term: Tree, domain: Tree) -> Tree:
    return "or", *(("==", term, option) for option in domain[1:])


def _step(environment: Tree, state: Tree, action: Tree, body: Tree) -> Tree:
    return "mean", anything("o'", "paid", "shown", "s'"), ("app", environment["step"], state, action), body


def _signs(row: Tree, binders: Tree, earlier: dict[str, int]) -> Iterator[Tree]:
    """That no weight of `row` is negative. Each of its outcomes is one of the unknown functions, at known arguments."""
    op, *args = row
    if op == "just":
        ((head, name, *place),) = args
        need(head == "app" and name not in earlier, "an outcome is not a value")
        require("row", ("just", *place), earlier, binders)
    elif op == "sum":
        yield from _signs(args[1], binders + args[0], earlier)
    elif op == "*":
        for weight in args[:-1]:
            require("term", weight, earlier, binders)
            yield bind("forall", binders, (">=", weight, "0"))
        yield from _signs(args[-1], binders, earlier)
    else:
        need(op == "+", f"the row of a fixed point has a {op} in it")
        for part in args:
            yield from _signs(part, binders, earlier)
