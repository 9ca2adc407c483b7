"""A witness as a Lean theorem: on these tables the assumptions hold and the formula fails. The kernel computes both."""

from fractions import Fraction
from itertools import count

from verifier.lean.text import Names, NotExported, Source, comment, listing, numeral
from verifier.replay import Json

MAX_PATHS = 20_000
"""Lean's definitions follow each path apart, and its kernel evaluates some hundreds of them a second."""
RELATIONS = {"==": "=", "!=": "≠", ">=": "≥", "<=": "≤", "<": "<", ">": ">"}
ENDLESS = "it is about runs with no end, and the Lean library has no limits"
MISSING = {
    "log": "it takes a logarithm, which an ordered field lacks",
    **dict.fromkeys(("dominates", "dominates_repeating", "errors", "expected_errors"), ENDLESS),
    **dict.fromkeys(("errors_bounded", "errors_end", "mean_time"), ENDLESS),
}


def refutation(witness: Json) -> Source:
    """The tables of `witness`, and the theorem `refutation`."""
    tables = Tables(witness)
    formulas = Formulas(tables)
    parts = [*map(formulas.formula, witness["assumptions"]), f"¬ {formulas.formula(witness['formula'])}"]
    proof = ["decide +kernel"]
    if formulas.has_unknowns:
        known = {f"value{i}": equation for i, equation in enumerate(formulas.values)}
        proof = [f"have {name} : {equation} := by decide +kernel" for name, equation in known.items()]
        proof += [f"try simp only {listing(known)}", "grind"]
    statement = " ∧\n    ".join(parts)
    theorem = f"theorem refutation :\n    {statement} := by\n  " + "\n  ".join(proof)
    return Source([*tables.definitions(), theorem], ["refutation"])


class Numbering:
    """Letters or states as natural numbers. One that is named by a number keeps it."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, name: str) -> str:
        if name not in self._numbers:
            own = [int(name)] if name.isascii() and name.isdigit() and len(name) < 9 else []
            taken = set(self._numbers.values())
            self._numbers[name] = next(n for numbers in (own, count()) for n in numbers if n not in taken)
        return str(self._numbers[name])

    def legend(self, kind: str) -> str:
        """Which number stands for which name, where they differ."""
        pairs = [f"{number} is {name}" for name, number in self._numbers.items() if name != str(number)]
        return f"{kind}: {'; '.join(pairs)}." if pairs else ""


class Tables:
    """The machines of a witness, each defined when it is first named."""

    def __init__(self, witness: Json) -> None:
        self.witness, self.action, self.observation = witness, Numbering(), Numbering()
        self._names, self._defined = Names.beside_library(), dict[tuple[str, str], str]()
        for table in witness["environments"].values():
            rows = [row for by_action in table["steps"].values() for row in by_action.values()]
            for observation in sorted({branch[0] for row in rows for branch in row}):
                self.observation(observation)

    def definitions(self) -> list[str]:
        """The definition of every machine that has been named."""
        legend = f"{self.action.legend('Actions')} {self.observation.legend('Observations')}".strip()
        return [comment(legend, doc=False)] * bool(legend) + list(self._defined.values())

    def step(self, action: str, observation: str, shown: str) -> str:
        """A step with its whole percept."""
        return f"({self.action(action)}, {self.observation(observation)}, {_shown(shown)})"

    def environment(self, key: str) -> str:
        """The name of an environment."""
        name = self._names(("environment", key), key)
        if ("environment", key) not in self._defined:
            self._defined["environment", key] = self._environment(name, key, self.witness["environments"][key])
        return name

    def _environment(self, name: str, key: str, table: Json) -> str:
        state = Numbering()
        start = listing(f"({_number(w)}, {self.observation(o)}, {state(s)})" for s, w, o in table["start"])
        rows = {
            f"({state(s)}, {self.action(a)})": listing(
                f"({_number(p)}, ⟨{self.observation(o)}, {_number(r)}, {_shown(shown)}, {state(to)}⟩)"
                for o, r, p, to, shown in row
            )
            for s, by_action in table["steps"].items()
            for a, row in by_action.items()
        }
        after = "none"
        if table["after"] is not None:
            moves = {f"({state(s)}, {self.step(a, o, r)})": state(to) for s, a, o, r, to in table["after"]}
            after = f"some fun s x => {_lookup('(s, x)', moves, 's')}"
        about = comment(f"{key}. {state.legend('States')}")
        return (
            f"{about}\ndef {name} : Environment Rat Nat Nat Nat where\n"
            f"  actions := {listing(map(self.action, table['actions']))}\n  start := {start}\n"
            f"  step s a := {_lookup('(s, a)', rows, '[]')}\n  after := {after}"
        )

    def policy(self, key: str) -> str:
        """The name of a policy."""
        name, table, memory = self._names(("policy", key), key), self.witness["policies"][key], Numbering()
        start = {self.observation(o): memory(z) for o, z in table["start"].items()}
        act = {
            memory(z): listing(f"({_number(p)}, {self.action(a)})" for a, p in row.items())
            for z, row in table["act"].items()
        }
        update = {f"({memory(z)}, {self.step(a, o, r)})": memory(to) for z, a, o, r, to in table["update"]}
        about = comment(f"{key}. {memory.legend('Memories')}")
        self._defined["policy", key] = (
            f"{about}\ndef {name} : Policy Rat Nat Nat Nat where\n  start o := {_lookup('o', start, '0')}\n"
            f"  act z := {_lookup('z', act, '[]')}\n  update z x := {_lookup('(z, x)', update, 'z')}"
        )
        return name


class Formulas:
    """The terms and formulas of a witness. `values` has an equation for each quantity of a machine."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self.values, self.has_unknowns = tables, dict[str, None](), False

    def formula(self, formula: Json) -> str:
        """A proposition, in brackets."""
        op, *args = formula
        if op in RELATIONS:
            return f"(({self.term(args[0])} : Rat) {RELATIONS[op]} {self.term(args[1])})"
        if op in ("and", "or", "implies", "cases"):
            parts = [self.formula(part) for part in ([case for _, case in args[2]] if op == "cases" else args)]
            joined = {"and": " ∧ ", "implies": " → ", "or": " ∨ ", "cases": " ∨\n      "}[op].join(parts)
            return f"({joined})" if parts else str(op == "and")
        if op == "not":
            return f"(¬ {self.formula(args[0])})"
        if op == "is_environment":
            self._afford(args[0], args[1], branching=len(self._tables.witness["environments"][args[0]]["actions"]))
            return f"(isEnvironment {self._tables.environment(args[0])} {int(args[1])})"
        if op == "exists_prior":
            self.has_unknowns, prior = True, [f"prior{i}" for i in range(args[0])]
            parts = [*(f"0 ≤ {w}" for w in prior), f"{' + '.join(prior)} = 1", *map(self.formula, args[1])]
            return f"(∃ {' '.join(prior)} : Rat, " + " ∧\n      ".join(parts) + ")"
        raise _missing(op)

    def term(self, term: Json) -> str:
        """A number, in brackets if it needs them."""
        if isinstance(term, str):
            return _number(term)
        op, *args = term
        if op in ("P", "chance", "V"):
            quantity = self._quantity(op, args[0])
            self.values[f"{quantity} = {_number(args[1])}"] = None
            return f"({quantity})"
        if op == "unknown":
            return f"prior{int(args[0])}"
        if op == "if":
            taken, other = ("0" if branch is None else self.term(branch) for branch in args[1:])
            return f"(if {self.formula(args[0])} then {taken} else {other})"
        if op == "^":
            if not isinstance(args[1], str):
                raise NotExported("it has a power whose exponent is computed")
            return f"({self.term(args[0])} ^ ({int(args[1])} : Int))"
        if op not in ("+", "-", "*", "/", "abs", "max", "min"):
            raise _missing(op)
        parts = list(map(self.term, args))
        if op == "abs":
            return f"(abs {parts[0]})"
        if op in ("max", "min"):
            function = "larger" if op == "max" else "smaller"
            return "".join(f"({function} {part} " for part in parts[:-1]) + parts[-1] + ")" * (len(parts) - 1)
        return f"({f' {op} '.join(parts)})" if parts else str(int(op == "*"))

    def _quantity(self, op: str, query: Json) -> str:
        tables = self._tables
        mu, steps = tables.environment(query["environment"]), query["history"]
        first = "" if query["opening"] is None else f" (first := some {tables.observation(query['opening'])})"
        if op == "P":
            return f"P {mu} {listing(map(self._event, steps))}{first}"
        history = listing(tables.step(*step) for step in steps)
        if op == "chance":
            return f"chance {mu} {history} ({self._event(query['step'])}){first}"
        if "weights" not in query:
            raise NotExported(ENDLESS)
        actions = tables.witness["environments"][query["environment"]]["actions"]
        rows = [actions] if query["policy"] is None else tables.witness["policies"][query["policy"]]["act"].values()
        self._afford(query["environment"], len(query["weights"]), max(map(len, rows), default=1))
        discount = listing(f"({_number(c)}, {_number(k)})" for c, k in query["weights"])
        action = "" if query["action"] is None else f" (a := some {tables.action(query['action'])})"
        head = f"Vstar {mu}" if query["policy"] is None else f"V {mu} {tables.policy(query['policy'])}"
        return f"{head} {discount} {history}{action}{first}"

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

    def _event(self, step: Json) -> str:
        action, observation, shown = step
        if None not in step:
            return f"exactly {self._tables.step(*step)}"
        seen = "true" if shown is None else f"r = {_shown(shown)}"
        seen = seen if observation is None else f"o = {self._tables.observation(observation)}"
        return f"({self._tables.action(action)}, fun o r => {seen})"


def _missing(op: str) -> NotExported:
    return NotExported(MISSING.get(op, f"the Lean library does not define {op}"))


def _number(text: str) -> str:
    return numeral(Fraction(text))


def _shown(reward: str) -> str:
    return "none" if reward == "_" else f"some {_number(reward)}"


def _lookup(key: str, entries: dict[str, str], otherwise: str) -> str:
    """A table as a function of `key`. The formula reaches no entry that is missing."""
    return "".join(f"\n    if {key} = {at} then {value} else" for at, value in entries.items()) + f" {otherwise}"
