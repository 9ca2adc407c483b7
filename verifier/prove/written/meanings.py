"""The symbol of each definition of a statement, and a sentence that says what it stands for."""

from verifier.prove.unbounded.algebra import Tree
from verifier.prove.written.glossary import STAR, Glossary, Words, name, series, size
from verifier.prove.written.tidy import Tidy

MAX_RULE = 90
"""The most symbols in a definition that is written out."""
RULES = {
    "step": ("P", "the law of the observation, the reward paid, the reward shown and the next state in a step of"),
    "start": ("I", "the start of"),
    "act": ("p", "the law of the action of"),
    "percepts": ("E", "the list of the observations and rewards of"),
    "after": ("u", "the update of"),
}
LETTERS = {"map": "g", "now": "w", "later": "c", "remaining": "Γ"}
ROLES = {
    "n": ("with ", " steps left"),
    "t": ("at time ", ""),
    "k": ("for a plan made at time ", ""),
    "x": ("from the environment's state ", ""),
    "z": ("with the policy's memory ", ""),
    "h": ("after the history ", ", weighted by its probability"),
    "a": ("if the first action is ", ""),
}


def _listed(tree: Tree) -> Tree:
    return [_listed(part) for part in tree] if isinstance(tree, tuple) else tree


def _machine(called: str) -> Tree:
    return ["machine", called]


class Meanings:
    """Defines functions for a glossary."""

    def __init__(self, glossary: Glossary, tidy: Tidy) -> None:
        self._glossary, self._heads, self._tell = glossary, glossary.heads, glossary.tell
        self._told: set[str] = set()
        self._tidy = tidy

    def __call__(self, function: str) -> None:
        """Give `function` its symbol, and tell what it is unless the claim's own notation does."""
        one, unique = self._glossary.definitions[function], self._glossary.unique
        kind, *about = one.get("as") or [one.get("is")]
        if one.get("is") in ("value", "action value"):
            self._value(function, one)
        elif kind in ("after", "belief") and not about:
            self._follower(function, one)
        elif kind in RULES:
            self._heads[function] = unique(RULES[kind][0], _machine(about[0]))
            said = "one step of" if kind == "step" and kind in self._told else RULES[kind][1]
            self._told.add(kind)
            self._by_clauses(function, [f" is {said} ", _machine(about[0])])
        elif kind == "value":
            upper = _machine(about[1]) if about[1] else STAR
            self._heads[function] = unique("V", _machine(about[0]), upper)
            self._by_clauses(function, [" is ", *self._whose(*about), " with no horizon"])
        elif kind == "fixed point":
            (self._endless if "machine" in one else self._total)(function, one)
        elif kind == "map" and about[0] in self._glossary.draws:
            self._heads[function] = ["map", about[0]]
            called = ["apply", about[0], name("h")]
            self._tell([called, " is the history ", name("h"), " with ", name(about[0]), " applied to each reward."])
        elif kind in LETTERS or not about:
            self._heads[function] = unique(LETTERS.get(kind, "F"))
            self._by_clauses(function, [])
        else:
            self._heads[function] = ["shown", _listed(one["as"])]
            if (unfolded := self._tidy.unfolded.get(function)) is not None:
                binders, call, body = unfolded
                self._tell(
                    ["Recall that ", self._glossary.show(("==", call, body), self._glossary.letters(binders, {})), "."]
                )

    def _whose(self, machine: str, policy: str | None) -> Words:
        return [*(["the value of ", _machine(policy)] if policy else ["the optimal value"]), " in ", _machine(machine)]

    def _clauses(self, function: str, stems: Tree = ()) -> list[Tree] | None:
        """The equations that define `function`, if they are short."""
        glossary, equations = self._glossary, []
        clauses = glossary.theory.clauses[function]
        if size(("", *(body for _, body in clauses))) > MAX_RULE:
            return None
        for patterns, body in clauses:
            variables = list(dict.fromkeys(_variables(("", *patterns))))
            wished = stems or [x[0] if x[0].isascii() and x[0].islower() else "x" for x in variables]
            letters = glossary.letters([(x, "any") for x in variables], {}, stems=wished)
            equations.append(glossary.show(("==", ("app", function, *map(_pattern, patterns)), body), letters))
        return equations

    def _by_clauses(self, function: str, said: Words, stems: Tree = ()) -> None:
        head = self._heads[function]
        if (equations := self._clauses(function, stems)) is None:
            self._tell([head, *said, "; its rule is" if said else " is defined", " in the certificate."])
            return
        self._tell([*([head, *said, ": "] if said else ["Let "]), *series([x] for x in equations), "."])

    def _value(self, function: str, one: Tree) -> None:
        glossary, machine, policy = self._glossary, one["machine"], one["policy"]
        upper = _machine(policy) if policy else STAR
        head = self._heads[function] = glossary.unique("V" if one["is"] == "value" else "Q", _machine(machine), upper)
        roles = glossary.roles(function)
        letters = list(glossary.letters([(x, "any") for x in roles], {}, stems=roles).values())
        called = ["call", head, list(map(name, letters)), []]
        if (key := repr(roles)) in self._told:
            self._tell(["Likewise ", called, " is ", *self._whose(machine, policy), "."])
        else:
            places = ([ROLES[role][0], name(x), ROLES[role][1]] for role, x in zip(roles, letters, strict=True))
            self._tell([called, " is ", *self._whose(machine, policy), " ", *series(places, ", ", ", "), "."])
            if "value" not in self._told:
                self._tell(["It is 0 if no step is left."])
                self._tell(["A value at a history is this, at the state that the history leads to."])
            self._told.add("value")
        self._told.add(key)
        if machine not in glossary.draws:
            glossary.head(glossary.statement["machines"][machine]["step"])

    def _endless(self, function: str, one: Tree) -> None:
        machine, policy = one["machine"], one["policy"]
        self._heads[function] = head = self._glossary.unique(
            "W", _machine(machine), _machine(policy) if policy else STAR
        )
        said = " with no horizon, as a function of the state" + " and the policy's memory" * bool(policy)
        self._tell([head, " is ", *self._whose(machine, policy), f"{said}."])

    def _total(self, function: str, one: Tree) -> None:
        glossary = self._glossary
        self._heads[function] = head = glossary.unique("S")
        letters = glossary.letters(one["over"], {}, stems="h")
        start, *others = map(name, letters.values())
        said = [" is the expected discounted sum of ", glossary.show(one["reward"], letters), " over the histories"]
        self._tell([["call", head, [start, *others], []], *said, " from ", start, " on, with no horizon."])

    def _follower(self, function: str, one: Tree) -> None:
        glossary, machine = self._glossary, _machine(one["machine"])
        h, x = map(name, glossary.letters([("h", "any"), ("x", "any")], {}, stems="hx").values())
        if one["is"] == "belief":
            self._heads[function] = head = glossary.unique("b", machine)
            said = [
                " weighs each first observation and present state of ",
                machine,
                " by its probability jointly with ",
            ]
            called = ["call", head, [h], []]
            if "belief" in self._told:
                self._tell(["Likewise ", called, " for ", machine, "."])
            else:
                mass = [
                    ", and ",
                    ["between", "abs", called],
                    " is the sum of the weights. A mean over it is not normalised.",
                ]
                self._tell([called, *said, h, *mass])
            self._told.add("belief")
            return
        rules = glossary.statement["machines"][one["machine"]]
        letter, noun = ("Z", "memory") if "act" in rules else ("X", "state")
        self._heads[function] = head = glossary.unique(letter, machine)
        said = [["call", head, [h, x], []], f" is the {noun} of ", machine, " after the history ", h, ", from ", x]
        (patterns, body), *others = glossary.theory.clauses[rules["after"]]
        if (key := repr((noun, patterns, body))) in self._told and not others:
            self._tell(["Likewise ", said[0], " for ", machine, "."])
            return
        if not others and all(p[0] == "var" for p in patterns) and size(body) < MAX_RULE // 3:
            letters = glossary.letters([(p[1], "any") for p in patterns], {}, stems="xaor")
            old, *step = (glossary.show(p, letters) for p in patterns)
            said += ["; a step ", ["tuple", *step], " takes ", old, " to ", glossary.show(body, letters)]
        self._told |= set() if others else {key}
        self._tell([*said, "."])


def _variables(pattern: Tree) -> list[str]:
    if isinstance(pattern, str):
        return []
    return [pattern[1]] if pattern[0] == "var" else [x for part in pattern[1:] for x in _variables(part)]


def _pattern(pattern: Tree) -> Tree:
    return "0" if pattern[0] == "done" else ("+", pattern[1], "1") if pattern[0] == "more" else pattern
