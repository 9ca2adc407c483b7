"""The rules of proof. A proof is a list of steps; the method of `Branch` that a step names checks it."""

from __future__ import annotations

from .forms import Forms, Scope, is_finite
from .grammar import require
from .polynomials import Polynomial, add, as_atom, multiply
from .syntax import (
    FALSE,
    Rejected,
    Tree,
    anything,
    bind,
    names,
    need,
    negate,
    number,
    positive,
    prefix,
    read,
    substitute,
    var,
)
from .theory import Theory, options

FORMAT = 1
STEPS = ("have", "apply", "fix", "assume", "obtain", "witness", "choose", "contradict", "rewrite", "supremum", "swap")
ENDS = ("known", "both", "either", "cases", "induction", "sum")
"""The rules that end a proof."""


class Facts(dict[str, Tree]):
    """Closed formulas, by name."""

    def __missing__(self, name: str) -> Tree:
        raise Rejected(f"there is no fact {name}")


class Branch:
    """A `goal`, and the `facts` that are known where it is to be proved. All of them are closed formulas."""

    def __init__(self, forms: Forms, facts: Facts, goal: Tree) -> None:
        self.forms, self.facts, self.goal = forms, facts, positive(goal)

    def fork(self, goal: Tree) -> Branch:
        return Branch(self.forms.fork(), Facts(self.facts), goal)

    def prove(self, proof: Tree) -> None:
        for place, step in enumerate(proof, 1):
            need(step["rule"] in (ENDS if place == len(proof) else STEPS), f"{step['rule']} is out of place")
            getattr(self, f"_{step['rule']}")(step)
            self.goal = positive(self.goal)
        need(proof, "a proof is empty")

    def learn(self, name: str, formula: Tree) -> Branch:
        """Know `formula`, and as name.0, name.1, … each part of a conjunction."""
        binders, body = prefix(formula)
        self.facts[name] = bind("forall", binders, body)
        for i, part in enumerate(body[1:] if body[0] == "and" else ()):
            self.learn(f"{name}.{i}", bind("forall", binders, part))
        return self

    def _closed(self, sort: str, tree: Tree, binders: Tree = ()) -> Tree:
        return require(sort, tree, self.forms.arities, binders)

    def _declare(self, name: str, domain: Tree, given: Tree = ()) -> Tree:
        """A new symbol that stands for a member of `domain`, and depends on the variables `given`."""
        extra = anything(*(f"_{i}" for i in range(domain[1]))) if domain[0] == "function" else ()
        need(self._closed("name", name) not in self.forms.arities, f"{name} is not new")
        self.forms.arities[name], self.forms.values[name] = len(given + extra), "any" if extra else domain
        term = ("app", name, *map(var, names(given + extra)))
        if domain[0] == "list":
            self.learn(f"{name}.options", bind("forall", given, options(term, domain)))
        return ("lambda", extra, term) if domain[0] == "function" else term

    def _arguments(self, binders: Tree, terms: Tree, scope: Scope) -> Scope:
        """The values of `terms`, each of which must lie in the domain of its variable."""
        values: Scope = {}
        for (name, domain), term in _paired(binders, terms, "term for each variable"):
            if domain[0] == "function":
                need(term[0] == "lambda" and len(term[1]) == domain[1], f"{name} is not given a function")
                values[name] = self.forms.function(term, scope)
            else:
                values[name] = self.forms.term(term, scope)
                need(self.forms.member(values[name], domain), f"what is given for {name} is not in its domain")
        return values

    def _instance(self, op: str, formula: Tree, terms: Tree) -> Tree:
        need(formula[0] == op, f"a formula does not start with {op}")
        binders = formula[1][: len(terms)]
        self._arguments(binders, [self._closed("argument", term) for term in terms], {})
        rest = bind(op, formula[1][len(terms) :], formula[2])
        return positive(substitute(rest, dict(zip(names(binders), terms, strict=True))))

    def _have(self, step: Tree) -> None:
        self.fork(self._closed("formula", step["formula"])).prove(step["proof"])
        self.learn(step["name"], step["formula"])

    def _apply(self, step: Tree) -> None:
        formula = self.facts[step["fact"]]
        if step.get("with"):
            formula = self._instance("forall", formula, step["with"])
        if "proof" in step:
            need(formula[0] == "implies", f"{step['fact']} has no premise")
            self.fork(formula[1]).prove(step["proof"])
            formula = formula[2]
        self.learn(step["name"], formula)

    def _fix(self, step: Tree) -> None:
        binders, body = prefix(self.goal)
        made = {x: self._declare(name, domain) for name, (x, domain) in _named(step, binders)}
        self.goal = substitute(body, made)

    def _assume(self, step: Tree) -> None:
        need(self.goal[0] == "implies", "the goal has no premise")
        self.learn(step["name"], self.goal[1])
        self.goal = self.goal[2]

    def _obtain(self, step: Tree) -> None:
        """From "for all x there is y", a function of x. The x are renamed, so that nothing can capture them."""
        outer, (op, inner, body) = prefix(self.facts[step["fact"]])
        need(op == "exists" and all(domain[0] != "function" for _, domain in outer), "nothing is said to exist")
        given = tuple((f"#{step['names'][0]}.{i}", domain) for i, (_, domain) in enumerate(outer))
        images = dict(zip(names(outer), map(var, names(given)), strict=True))
        images |= {y: self._declare(name, domain, given) for name, (y, domain) in _named(step, inner)}
        self.learn(step["name"], bind("forall", given, substitute(body, images)))

    def _witness(self, step: Tree) -> None:
        self.goal = self._instance("exists", self.goal, step["with"])

    def _choose(self, step: Tree) -> None:
        need(self.goal[0] == "or", "the goal has no alternatives")
        self.goal = self.goal[1:][step["place"]]

    def _contradict(self, step: Tree) -> None:
        self.learn(step["name"], negate(self.goal))
        self.goal = FALSE

    def _rewrite(self, step: Tree) -> None:
        """From now on read an atom as what it equals; or a row as another that gives each function the same mean."""
        binders, (op, left, right) = prefix(self.facts[step["fact"]])
        need(op == "==", f"{step['fact']} is no equation")
        forms = self.forms
        if binders:
            ((f, (kind, width)),) = binders
            for head, outcome, row, body in left, right:
                need(kind == "function" and head == "mean" and len(set(names(outcome)) - {f}) == width, "no two rows")
                need(body == ("apply", var(f), *map(var, names(outcome))) and self._closed("row", row), "no two rows")
            need(left[2][0] == "app", "the row has no name")
            key, image = (left[2][1], width, *(forms.term(x, {}) for x in left[2][2:])), right[2]
        else:
            key, image = as_atom(forms.term(left, {})), right  # type: ignore[assignment]
            need(key, f"the left side of {step['fact']} is no atom")
        self.forms = forms.fork()
        self.forms.rewrites[key] = image

    def _supremum(self, step: Tree) -> None:
        """A maximum is a bound, and is attained. A supremum of a bounded term is the least bound."""
        name, over = step["name"], step.get("over", ())
        term = self._closed("term", step["term"], over)
        if term[0] == "max":
            bound, best = ("and", *((">=", term, x) for x in term[1:])), options(term, term)
        else:
            op, binders, body = term
            need(op == "sup" and not set(names(over)) & set(names(binders)), "this is no supremum")
            need(all(domain[0] != "function" for _, domain in over + binders), "a supremum over functions")
            bound, best = ("forall", binders, (">=", term, body)), ("exists", binders, ("==", term, body))
            if not all(is_finite(domain) for _, domain in binders):
                need(self.forms.is_bounded(over, binders, body), "a supremum may be infinite")
                premise = ("forall", binders, (">=", var("#c"), body))
                best = ("forall", anything("#c"), ("implies", premise, (">=", var("#c"), term)))
        self.learn(f"{name}.bound", bind("forall", over, bound))
        self.learn(f"{name}.best", bind("forall", over, best))

    def _swap(self, step: Tree) -> None:
        """Two finite sums or means may change places, if neither's row depends on the other's variables."""
        over = step.get("over", ())
        *outer, (*inner, body) = term = self._closed("term", step["term"], over)
        need({outer[0], inner[0]} <= {"sum", "mean"} and not set(names(outer[1])) & set(names(inner[1])), "no two sums")
        for (_, _, *rows), (_, other, *_) in (outer, inner), (inner, outer):
            self._closed("row", ("+", *rows), tuple(binder for binder in over if binder[0] not in names(other)))
        self.learn(step["name"], bind("forall", over, ("==", term, (*inner, (*outer, body)))))

    def _known(self, step: Tree) -> None:
        need(prefix(self.facts[step["fact"]]) == prefix(self.goal), f"{step['fact']} is not the goal")

    def _both(self, step: Tree) -> None:
        op, *args = self.goal
        need(op in ("and", "=="), "the goal has no parts")
        parts = args if op == "and" else [(">=", *args), ("<=", *args)]
        for goal, proof in _paired(parts, step["proofs"], "proof for each part of the goal"):
            self.fork(goal).prove(proof)

    def _split(self, cases: Tree, step: Tree) -> None:
        for case, proof in _paired(cases, step["proofs"], "proof for each case"):
            self.fork(self.goal).learn(step["name"], case).prove(proof)

    def _either(self, step: Tree) -> None:
        op, *args = self.facts[step["fact"]]
        need(op in ("or", "!="), f"{step['fact']} has no cases")
        self._split(args if op == "or" else [(">", *args), ("<", *args)], step)

    def _cases(self, step: Tree) -> None:
        self._split([self._closed("formula", step["formula"]), negate(step["formula"])], step)

    def _induction(self, step: Tree) -> None:
        """On the goal's first variable: a natural number, an integer (the base is all up to 0) or a history."""
        ((x, domain), *rest), body = prefix(self.goal)
        need(domain in ("nat", "int") or domain[0] == "history", "there is no induction on this domain")
        branch, history = self.fork(self.goal), domain[0] == "history"
        domains = (domain, *domain[1:]) if history else ("nat",)
        new = [branch._declare(name, one) for name, one in _named(step, domains)]
        least = ("make", "empty") if history else "0" if domain == "nat" else ("-", "0", new[0])
        base, known, goal = (
            substitute(bind("forall", rest, body), {x: image})
            for image in (least, new[0], ("make", "then", *new) if history else ("+", new[0], "1"))
        )
        branch.fork(base).prove(step["base"])
        branch.fork(goal).learn(step["name"], known).prove(step["step"])

    def _gap(self, relation: Tree, scope: Scope) -> Polynomial:
        op, left, right = relation
        need(op in ("==", ">=", ">", "<=", "<"), f"{op} cannot be added up")
        return self.forms.term(("-", right, left) if "<" in op else ("-", left, right), scope)

    def _product(self, uses: Tree, scope: Scope) -> Polynomial:
        facts = [(*prefix(self.facts[name]), terms) for name, *terms in uses]
        return multiply(self._gap(body, self._arguments(binders, terms, scope)) for binders, body, terms in facts)

    def _relations(self, uses: Tree, over: Tree = ()) -> set[str]:
        for term in (term for _, *terms in uses for term in terms):
            self._closed("argument", term, over)
        return {prefix(self.facts[name])[1][0] for name, *_ in uses}

    def _sum(self, step: Tree) -> None:
        """The goal's greater side less its smaller, times positive facts, is a sum of terms that are not negative."""
        goal = (">", "0", "0") if self.goal == FALSE else self.goal
        scale, total, strict = step.get("scale", ()), [], False
        need(self._relations(scale) <= {">", "<"}, "the goal is multiplied by something that may not be positive")
        for term in step["terms"]:
            over, times, uses = term.get("over", ()), term["times"], term["facts"]
            relations = self._relations(uses, over)
            if "==" not in relations:
                need(goal[0] != "==" and number(times) > 0, "a term may have the wrong sign")
                strict |= relations <= {">", "<"}
            self._closed("term", times, over)

            def summand(scope: Scope, times: Tree = times, uses: Tree = uses) -> Polynomial:
                return multiply([self.forms.term(times, scope), self._product(uses, scope)])

            total.append(self.forms.nested("sum", over, {}, summand))
        need(strict or goal[0] not in (">", "<"), "no term is positive")
        need(add(total) == multiply([self._gap(goal, {}), self._product(scale, {})]), "the terms do not add up")


def _paired(first: Tree, second: Tree, what: str) -> list[Tree]:
    need(len(first) == len(second), f"there is not one {what}")
    return list(zip(first, second, strict=True))


def _named(step: Tree, variables: Tree) -> list[Tree]:
    return _paired(step["names"], variables, "name for each variable")


def check(certificate: Tree) -> None:
    """Raise `Rejected` unless each statement of `certificate` has a proof."""
    try:
        need(certificate["format"] == FORMAT, f"the format is not {FORMAT}")
        need(certificate["statements"], "there is no statement")
        for statement, proof in _paired(certificate["statements"], certificate["proof"], "proof for each statement"):
            theory = Theory(statement)
            root = Branch(Forms(theory), Facts(), theory.goal)
            need(all(root.forms.is_bounded((), *sup) for sup in theory.sups), "rewards may be unbounded")
            for name, fact in theory.facts.items():
                root.learn(name, fact)
            root.prove(read(proof))
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise Rejected(f"an entry is missing or malformed ({type(error).__name__}: {error})") from error
