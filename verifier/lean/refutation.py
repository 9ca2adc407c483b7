"""A witness as a Lean theorem: on these tables the assumptions hold and the formula fails. The kernel computes both."""

from verifier.lean.tables import Tables, number, shown
from verifier.lean.text import NO_LOGARITHM, RELATIONS, NotExported, Source, listing
from verifier.replay import Json

MAX_PATHS = 5_000
"""Lean's definitions follow each path apart, and its kernel evaluates about a hundred of them a second."""
ENDLESS = "it is about runs with no end, and an ordered field has no limits"
MISSING = {
    "log": NO_LOGARITHM,
    **dict.fromkeys(("dominates", "dominates_repeating", "errors", "expected_errors"), ENDLESS),
    **dict.fromkeys(("errors_bounded", "errors_end", "mean_time"), ENDLESS),
}


def refutation(witness: Json) -> Source:
    """The tables of `witness`, and the theorem `refutation`."""
    tables = Tables(witness)
    formulas = Formulas(tables)
    shared = [f"def term{i} : Rat := {formulas.term(term)}" for i, term in enumerate(witness.get("terms", ()))]
    equations = [line for i, system in enumerate(witness.get("systems", ())) for line in formulas.bellman(i, system)]
    assumptions, failed = list(map(formulas.formula, witness["assumptions"])), formulas.formula(witness["formula"])
    parts = [*(f"({domain})" for domain in dict.fromkeys(tables.domains)), *equations, *assumptions, f"¬ {failed}"]
    last = ["decide +kernel"]
    if formulas.has_unknowns:
        last = [f"rw [show {x} = {value} by decide +kernel]" for x, value in formulas.values.items() if x in failed]
        last.append("grind")
    proof = [f"refine ⟨{'by decide +kernel, ' * len(parts[1:])}?_⟩"] * bool(parts[1:]) + last
    statement = "def Statement : Prop :=\n  " + " ∧\n  ".join(parts)
    theorem = "\n  ".join(["theorem refutation : Statement := by", "unfold Statement", *proof])
    return Source([*tables.definitions(), *shared, statement], [theorem], ["refutation"], "Tables")


class Formulas:
    """The terms and formulas of a witness. `values` has the value that the witness gives each quantity."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self.values, self.has_unknowns = tables, dict[str, str](), False

    def bellman(self, index: int, system: Json) -> list[str]:
        """That the values of `system` meet Bellman's equation, and that it contracts, so that no others do."""
        rate = self.term(system["rate"])
        lines = [f"((0 : Rat) ≤ {rate} ∧ {rate} < (1 : Rat))"]
        for state, options in enumerate(system["options"]):
            worths = []
            for reward, chances in options:
                row = listing(f"({self.term(p)}, {self._tables.solution(index, j)})" for j, p in chances)
                lines.append(f"(Row.allows ({row} : Row Rat Rat) fun _ => true)")
                worths.append(f"{self.term(reward)} + {rate} * Row.mean {row} id")
            lines.append(f"({self._tables.solution(index, state)} = greatest {listing(worths)})")
        return lines

    def formula(self, formula: Json) -> str:
        """A proposition, in brackets."""
        op, *args = formula
        if op in RELATIONS:
            return f"(({self.term(args[0])} : Rat) {RELATIONS[op]} {self.term(args[1])})"
        if op == "not" or (op == "implies" and args[1] is None):
            return f"(¬ {self.formula(args[0])})"
        if op in ("and", "or", "implies", "cases"):
            parts = [self.formula(part) for part in ([case for _, case in args[2]] if op == "cases" else args)]
            joined = {"and": " ∧ ", "implies": " → ", "or": " ∨ ", "cases": " ∨\n      "}[op].join(parts)
            return f"({joined})" if parts else str(op == "and")
        if op == "is_environment":
            self._afford(args[0], args[1], len(self._tables.witness["environments"][args[0]]["actions"]))
            return f"(isEnvironment {self._tables.environment(args[0])} {int(args[1])})"
        if op == "exists_prior":
            self.has_unknowns, prior = True, [f"prior{i}" for i in range(args[0])]
            parts = [*(f"0 ≤ {w}" for w in prior), f"{' + '.join(prior)} = 1", *map(self.formula, args[1])]
            return f"(∃ {' '.join(prior)} : Rat, " + " ∧\n      ".join(parts) + ")"
        raise _missing(op)

    def term(self, term: Json) -> str:
        """A number, in brackets if it needs them."""
        if isinstance(term, str):
            return number(term)
        op, *args = term
        if op in ("P", "chance", "V", "act", "draw", "solution"):
            quantity = f"({self._quantity(op, args[0])})"
            self.values[quantity] = number(args[1])
            return quantity
        if op in ("unknown", "term"):
            return f"{'prior' if op == 'unknown' else op}{int(args[0])}"
        if op == "if":
            taken, other = ("0" if branch is None else self.term(branch) for branch in args[1:])
            return f"(if {self.formula(args[0])} then {taken} else {other})"
        if op == "^":
            exponent = f"({int(args[1])} : Int)" if isinstance(args[1], str) else f"({self.term(args[1])} : Rat).num"
            return f"(({self.term(args[0])} : Rat) ^ {exponent})"
        if op not in ("+", "-", "*", "/", "abs", "max", "min"):
            raise _missing(op)
        parts = list(map(self.term, args))
        if op in ("abs", "max", "min"):
            return (
                f"(abs {parts[0]})" if op == "abs" else f"({'greatest' if op == 'max' else 'least'} {listing(parts)})"
            )
        return f"({f' {op} '.join(parts)})" if parts else str(int(op == "*"))

    def _quantity(self, op: str, query: Json) -> str:
        tables = self._tables
        if op == "draw":
            return tables.drawn(query["name"], query["at"], query.get("outcome"))
        if op == "solution":
            return tables.solution(query["system"], query["state"])
        steps = query["history"]
        if op == "act":
            history, first = listing(tables.step(*step) for step in steps), tables.observation(query["opening"])
            return f"acts {tables.policy(query['policy'])} {history} {tables.action(query['action'])} {first}"
        if "vector" in query:
            return self._endless(query)
        mu = tables.environment(query["environment"])
        first = "" if query["opening"] is None else f" (first := some {tables.observation(query['opening'])})"
        if op == "P":
            return f"P {mu} {listing('({}, {})'.format(*self._event(*step)) for step in steps)}{first}"
        history = listing(tables.step(*step) for step in steps)
        if op == "chance":
            return "chance {} {} {} ({}){}".format(mu, history, *self._event(*query["step"]), first)
        actions = tables.witness["environments"][query["environment"]]["actions"]
        rows = [actions] if query["policy"] is None else tables.witness["policies"][query["policy"]]["act"].values()
        self._afford(query["environment"], len(query["weights"]), max(map(len, rows), default=1))
        discount = listing(f"({number(c)}, {number(k)})" for c, k in query["weights"])
        action = "" if query["action"] is None else f" (a := some {tables.action(query['action'])})"
        if query["policy"] is None:
            return f"Vstar {mu} {tables.percepts(query['environment'])} {discount} {history}{action}{first}"
        return f"V {mu} {tables.policy(query['policy'])} {discount} {history}{action}{first}"

    def _endless(self, query: Json) -> str:
        """A policy's value with no horizon, from a table that is shown to solve Bellman's equation."""
        if query["policy"] is None or query["action"] is not None:
            raise NotExported("with no horizon, the Lean library has V of a table, but not Q or V*")
        tables, (machines, values) = self._tables, self._tables.vector(query)
        first = "none" if query["opening"] is None else f"(some {tables.observation(query['opening'])})"
        given = f"{values} {listing(tables.step(*step) for step in query['history'])} {first}"
        tables.domains.append(f"solves {machines} {number(query['rate'])} {given}")
        return f"endless {machines} {given}"

    def _afford(self, environment: str, steps: int, branching: int) -> None:
        """Refuse a quantity with too many paths of `steps` steps, if `branching` actions are tried in each state."""
        table = self._tables.witness["environments"][environment]["steps"]
        paths = dict.fromkeys(table, 1)
        for _ in range(steps):
            paths = {
                state: branching * max((sum(paths.get(b[3], 1) for b in row) for row in rows.values()), default=1)
                for state, rows in table.items()
            }
            if max(paths.values(), default=0) > MAX_PATHS:
                raise NotExported(f"Lean would have to follow more than {MAX_PATHS:,} paths")

    def _event(self, action: str, observation: str | None, reward: str | None) -> tuple[str, str]:
        """An action, and the test of the percept that follows it."""
        if observation is not None and reward is not None:
            return self._tables.action(action), f"exactly {self._tables.observation(observation)} ({shown(reward)})"
        seen = "true" if reward is None else f"r = {shown(reward)}"
        seen = seen if observation is None else f"o = {self._tables.observation(observation)}"
        return self._tables.action(action), f"fun o r => {seen}"


def _missing(op: str) -> NotExported:
    return NotExported(MISSING.get(op, f"the Lean library does not define {op}"))
