"""Follows a proof step by step, and tells what a reader needs of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from verifier import kernel
from verifier.kernel.syntax import FALSE, bind, names, negate, positive, prefix, read, substitute, var
from verifier.prove.unbounded.algebra import Tree
from verifier.prove.unbounded.context import subproofs
from verifier.prove.unbounded.formulas import words
from verifier.prove.written import sums
from verifier.prove.written.chains import Addend
from verifier.prove.written.glossary import STAR, Words, name, series, size
from verifier.prove.written.outline import (
    MAX_SLIGHT,
    REDUCTIONS,
    ROUTINE,
    is_plain,
    restates,
    rules,
    shortest,
    stem,
    telling,
    weight,
)
from verifier.prove.written.page import Full, Line, Page
from verifier.prove.written.places import Place, Reason, flattened, given, said

THIS_CASE = said("this case")


def _sources(place: Place, proof: Tree) -> list[Reason]:
    """The reasons of what is known at `place` and used in `proof`."""
    return [place.facts[word][1] for word in list(words(proof))[::-1] if word in place.facts]


class _Walk:
    """The method that a step names follows it, and gives the goal that is left."""

    def __init__(self, statement: Tree) -> None:
        self.theory = kernel.Theory(statement)
        self.page = Page(statement, self.theory)
        self.say, self._glossary = self.page.say, self.page.glossary
        self._kinds = {goal["formula"]: goal.get("kind", "claim") for goal in statement["goals"]}
        self._numbers = count(1)
        self.skipped, self._inductions = False, 0
        for fact, formula in self.theory.facts.items():
            self.page.root.learn(fact, formula, given(fact, formula, statement))

    def prove(self, place: Place, goal: Tree, proof: Tree) -> None:
        """Tell `proof`."""
        if is_plain(proof) and prefix(goal)[1][0] == "and" and self.page.depth:
            self._plainly(place, goal, proof, "Each part holds by ")
            return
        place.lemmas = self._told()
        goal = self._lead_up(place, positive(goal), proof)
        getattr(self, f"_{proof[-1]['rule']}")(place, goal, proof[-1])

    def _told(self) -> int:
        return sum("number" in line for line in self.page.lines)

    def _lead_up(self, place: Place, goal: Tree, proof: Tree) -> Tree:
        for at, step in enumerate(proof[:-1]):
            if step["rule"] == "have":
                self._have(place, step, proof[at + 1 :])
            elif step["rule"] == "contradict" and step["name"] not in words(proof[at + 1 :]):
                goal = FALSE
            else:
                goal = positive(getattr(self, f"_{step['rule']}")(place, goal, step) or goal)
        return goal

    def _plainly(self, place: Place, goal: Tree, proof: Tree, *opening: Tree) -> None:
        reasons = [said("the definitions"), *place.rewrites_of(set(words(goal))), *_sources(place, proof)]
        self.say(*opening, *self.page.because(place, reasons), ".")

    def _is_routine(self, step: Tree) -> bool:
        """Whether a lemma is a side condition, which is cited as its formula."""
        if stem(step) == "goal":
            return self._kinds.get(step["formula"]) == "condition"
        return stem(step) == "successor" or (stem(step) in ROUTINE and "induction" not in rules(step["proof"]))

    def _is_needed(self, step: Tree, rest: Tree) -> bool:
        """Whether a step that is told rests on this one."""
        told = [one for one in rest if not (one["rule"] == "have" and self._is_routine(one))]
        told = [
            {**one, "proof": ()} if one["rule"] == "apply" and not one["fact"].endswith(".best") else one
            for one in told
        ]
        return any(word.partition(".")[0] == step["name"] for word in words(told))

    def _have(self, place: Place, step: Tree, rest: Tree) -> None:
        formula = step["formula"]
        defined = not self._glossary.definitions.keys().isdisjoint(words(formula))
        reason = Reason("formula", formula, minor=stem(step) in ("sign", "divisor") and not defined)
        claims = [one for one, kind in self._kinds.items() if kind != "condition"]
        if self._is_routine(step) or not self._is_needed(step, rest):
            self.skipped = True
        elif stem(step) == "part" and not defined and weight(step["proof"]) < 3:
            reason = Reason("several", (*_sources(place, step["proof"]), said("arithmetic", minor=True)))
        elif restates(step):
            told = step["proof"][-1]["terms"][:1] if stem(step) == "cleared" else step["proof"]  # the rest divides
            if sources := tuple(source for source in _sources(place, told) if not source.minor):
                reason = Reason("several", sources)
            self.skipped |= "proof" in {key for one in step["proof"] for key in one}
        elif stem(step) in REDUCTIONS and self._can_defer(step, rest):
            place.deferred[step["name"]] = place.fork(), step
        elif stem(step) == "goal" and claims == [formula]:
            if self._told():
                self.say("Now for the claim.")
            self.prove(place.fork(), formula, step["proof"])
        elif stem(step) == "range" or self._is_bookkeeping(step, rest):
            reason = self._lemma(place, formula, (), central=False)
        else:
            reason = self._lemma(place, formula, step["proof"], central=stem(step) in ("goal", "invariant"))
        place.learn(step["name"], formula, reason)

    def _is_bookkeeping(self, step: Tree, rest: Tree) -> bool:
        """Whether a lemma only follows the machines along a history, at length, for another induction."""
        binders, _ = prefix(step["formula"])
        follows = (
            stem(step) != "goal"
            and step["proof"][-1]["rule"] == "induction"
            and binders
            and binders[0][1][0] == "history"
        )
        lengthy = not all(map(is_plain, subproofs(step["proof"][-1])))
        return bool(follows and lengthy and (self._inductions or "induction" in rules(rest)))

    def _lemma(self, place: Place, formula: Tree, proof: Tree, *more: Tree, central: bool = True) -> Reason:
        """State `formula` under a number, and prove it if it is `central` or there is room."""
        page = self.page
        shown, label = page.stated(place, formula), f"({next(self._numbers)})"
        told = proof and (central or page.has_room)
        page.add({"number": label, "says": ["We show " if told else "The certificate shows ", shown, *more, "."]})
        if told:
            with page.indented():
                self.prove(place.fork(), formula, proof)
        return said(label)

    def _can_defer(self, step: Tree, rest: Tree) -> bool:
        """Whether the sum that follows takes this lemma once, and either has a scale or can take its terms instead."""
        last, proof = rest[-1], step["proof"]
        once = {"times": "1", "facts": ((step["name"],),)}
        if rest[1:] or last["rule"] != "sum" or last["terms"].count(once) != 1:
            return False
        if last.get("scale"):
            return stem(step) == "multiplied"
        steady = all(one["rule"] not in ("rewrite", "contradict") for one in proof)
        return bool(steady and proof[-1]["rule"] == "sum" and not proof[-1].get("scale"))

    def _apply(self, place: Place, goal: Tree, step: Tree) -> None:
        formula, reason = place.facts[step["fact"]]
        formula = _instance("forall", formula, step["with"]) if step.get("with") else formula
        if "proof" in step and reason.kind == "maximum":  # the heart of an argument by contraction
            reason = self._lemma(
                place, formula[1], step["proof"], ", which gives ", self.page.stated(place, formula[2])
            )
        else:
            self.skipped |= "proof" in step
        place.learn(step["name"], formula[2] if "proof" in step else formula, reason)

    def _introduce(self, place: Place, binders: Tree, body: Tree, constants: Tree) -> tuple[list[Tree], Words]:
        """The terms of new `constants` for `binders`, and their letters in words."""
        letters = self._glossary.letters(binders, place.letters, body)
        place.letters |= {new: letters[x] for new, (x, _) in zip(constants, binders, strict=True)}
        terms = [place.declare(new, domain) for new, (_, domain) in zip(constants, binders, strict=True)]
        return terms, self._glossary.fixed(binders, letters)

    def _fix(self, place: Place, goal: Tree, step: Tree) -> Tree:
        binders, body = prefix(goal)
        terms, listed = self._introduce(place, binders, body, step["names"])
        self.say("Fix any ", *listed, ".")
        return substitute(body, dict(zip(names(binders), terms, strict=True)))

    def _assume(self, place: Place, goal: Tree, step: Tree) -> Tree:
        self.say("Assume ", self.page.stated(place, goal[1]), ".")
        place.learn(step["name"], goal[1], said("what was assumed"))
        return goal[2]

    def _obtain(self, place: Place, goal: Tree, step: Tree) -> None:
        fact, source = place.facts[step["fact"]]
        outer, (_, inner, body) = prefix(fact)
        over = tuple((f"{step['name']}#{i}", domain) for i, (_, domain) in enumerate(outer))
        images = dict(zip(names(outer), map(var, names(over)), strict=True))
        images |= {y: place.declare(new, domain, over) for new, (y, domain) in zip(step["names"], inner, strict=True)}
        formula, here, glossary = bind("forall", over, substitute(body, images)), place.fork(), self._glossary

        def introduce() -> None:
            for new, (_, domain) in zip(step["names"], inner, strict=True):
                glossary.pending.pop(new, None)
                glossary.heads[new] = glossary.unique(glossary.stem(domain), None, STAR)
            chosen = series([glossary.heads[new]] for new in step["names"])
            if source.kind == "maximum":
                self.say("Let ", *chosen, " attain the maximum, so that ", self.page.stated(here, formula), ".")
            elif source == THIS_CASE:
                self.say("Take ", *chosen, " as in this case.")
            else:
                why = self.page.aside(here, [source])
                self.say("Choose ", *chosen, " with ", self.page.stated(here, formula), " (", *why, ").")

        glossary.pending |= dict.fromkeys(step["names"], introduce)
        place.learn(step["name"], formula, Reason("choice", step["names"]))

    def _witness(self, place: Place, goal: Tree, step: Tree) -> Tree:
        left = _instance("exists", goal, step["with"])
        taken = series([self._glossary.show(term, place.letters)] for term in step["with"])
        self.say("Take ", *taken, ". It is enough to show ", self.page.stated(place, left), ".")
        return left

    def _choose(self, place: Place, goal: Tree, step: Tree) -> Tree:
        self.say("It is enough to show ", self.page.stated(place, left := goal[1:][step["place"]]), ".")
        return left

    def _contradict(self, place: Place, goal: Tree, step: Tree) -> Tree:
        self.say("Suppose, for a contradiction, ", self.page.stated(place, negate(goal)), ".")
        place.learn(step["name"], negate(goal), said("the supposition"))
        return FALSE

    def _rewrite(self, place: Place, goal: Tree, step: Tree) -> None:
        formula, reason = place.facts[step["fact"]]
        binders, (_, left, right) = prefix(formula)
        forms = place.forms
        if binders:
            place.forms = forms.rewriting(
                (left[2][1], len(left[1]), *(forms.term(x, {}) for x in left[2][2:])), right[2]
            )
        elif atom := forms.term(left, {}).atom:
            place.forms = forms.rewriting(atom, right)
        place.rewritten += ((left[2][1] if binders else left[1], reason._replace(minor=False)),)

    def _supremum(self, place: Place, goal: Tree, step: Tree) -> None:
        over, term = step.get("over", ()), step["term"]
        if term[0] == "max":
            bound: Tree = ("and", *((">=", term, x) for x in term[1:]))
            best: Tree = ("or", *(("==", term, x) for x in term[1:]))
        else:
            bound, best = ("forall", term[1], (">=", term, term[2])), ("exists", term[1], ("==", term, term[2]))
            if any(domain[0] not in ("set", "list") for _, domain in term[1]):
                above = ("forall", term[1], (">=", var("#c"), term[2]))
                best = ("forall", (("#c", "any"),), ("implies", above, (">=", var("#c"), term)))
        for suffix, formula in ("bound", bound), ("best", best):
            place.learn(f"{step['name']}.{suffix}", bind("forall", over, formula), Reason("maximum", (over, term)))

    def _swap(self, place: Place, goal: Tree, step: Tree) -> None:
        *outer, (*inner, body) = step["term"]
        swapped = ("==", step["term"], (*inner, (*outer, body)))
        place.learn(step["name"], bind("forall", step.get("over", ()), swapped), said("exchanging two sums"))

    def _known(self, place: Place, goal: Tree, step: Tree) -> None:
        self.say("This is ", *self.page.because(place, [place.facts[step["fact"]][1]]), ".")

    def _parallel(self, noun: str, branches: Sequence[tuple[Words, Place, Tree]], proofs: Sequence[Tree]) -> None:
        """Some of the proofs of cases or parts. Each opens with words and a formula."""
        chosen = telling(proofs)
        for at in chosen:
            (opening, formula), place, goal = branches[at]
            self.say(opening, self.page.stated(place, formula) if formula else "", ":")
            with self.page.indented():
                self.prove(place, goal, proofs[at])
        if left := len(proofs) - len(chosen):
            self.say(f"The certificate has the other {f'{left} {noun}s' if left > 1 else noun}.")

    def _both(self, place: Place, goal: Tree, step: Tree) -> None:
        goals = goal[1:] if goal[0] == "and" else [(">=", *goal[1:]), ("<=", *goal[1:])]
        known = [place.facts[proof[0]["fact"]][1] for proof in step["proofs"] if proof[0]["rule"] == "known"]
        if untold := [reason for reason in known if reason.kind == "several"]:
            opening = "Each part follows from " if untold == known else "The other parts follow from "
            self.say(opening, *self.page.because(place, (one._replace(minor=False) for one in flattened(untold))), ".")
        told = [(x, proof) for x, proof in zip(goals, step["proofs"], strict=True) if proof[0]["rule"] != "known"]
        told = [(x, proof) for x, proof in told if not all(isinstance(side, str) for side in x[1:])]
        if plain := [(x, proof) for x, proof in told if is_plain(proof) and prefix(x)[1][0] == "=="]:
            told = [one for one in told if one not in plain]
            opening = "The equations hold by " if plain[1:] else "The equation holds by "
            if any(prefix(x)[1][0] == "==" for x, _ in told):
                opening = "What is not treated next holds by "
            self._plainly(place, tuple(x for x, _ in plain), tuple(proof for _, proof in plain), opening)
        if told:
            self._parallel("part", [(["To show ", x], place.fork(), x) for x, _ in told], [proof for _, proof in told])

    def _split(self, place: Place, goal: Tree, step: Tree, cases: Tree, is_stated: bool = False) -> None:
        """If the cases are those of a lemma that `is_stated`, a long one is called by its place there."""
        places = [place.fork().learn(step["name"], case, THIS_CASE) for case in cases]
        openings = [
            [f"In case {at}", None] if is_stated and size(x) > MAX_SLIGHT else ["If ", x]
            for at, x in enumerate(cases, 1)
        ]
        self._parallel("case", [(x, p, goal) for x, p in zip(openings, places, strict=True)], step["proofs"])

    def _either(self, place: Place, goal: Tree, step: Tree) -> None:
        (op, *args), reason = place.facts[step["fact"]]
        cases = args if op == "or" else [(">", *args), ("<", *args)]
        if cases[1:]:
            self.say(f"There are {len(cases)} cases (", *self.page.aside(place, [reason]), ").")
        self._split(place, goal, step, cases, is_stated=reason.kind == "words" and reason.about[:1] == "(")

    def _cases(self, place: Place, goal: Tree, step: Tree) -> None:
        self._split(place, goal, step, [step["formula"], negate(step["formula"])])

    def _induction(self, place: Place, goal: Tree, step: Tree) -> None:
        ((x, domain), *rest), body = prefix(goal)
        history = domain[0] == "history"
        binders = ((x, domain), *((f"{x}#{i}", one) for i, one in enumerate(domain[1:]))) if history else ((x, "nat"),)
        new, _ = self._introduce(place, binders, body, step["names"])
        least = ("make", "empty") if history else "0" if domain == "nat" else ("-", "0", new[0])
        later = ("make", "then", *new) if history else ("+", new[0], "1")
        base, known, wanted = (substitute(bind("forall", rest, body), {x: one}) for one in (least, new[0], later))
        letter, start, after = (self._glossary.show(one, place.letters) for one in (new[0], least, later))
        first = ["<=", letter, ["number", "0"]] if domain == "int" else ["==", letter, start]
        opening = ["By induction on ", letter, ". For ", first]
        if is_plain(step["base"]):
            self._plainly(place, base, step["base"], *opening, " it holds by ")
        else:
            self.say(*opening, *([", written ", ["*", ["number", "-1"], letter]] * (domain == "int")), ":")
            with self.page.indented():
                self.prove(place.fork(), base, step["base"])
        held = [letter] if history else ["one ", [">=", letter, ["number", "0"]]]
        inner = place.fork().learn(step["name"], known, said("the induction hypothesis"))
        if is_plain(step["step"]):
            self._plainly(inner, wanted, step["step"], "From ", letter, " it passes to ", after, " by ")
        else:
            self.say("Suppose that it holds for ", *held, ", and consider ", after, ".")
            self._inductions += 1
            self.prove(inner, wanted, step["step"])
            self._inductions -= 1

    def _addends(self, place: Place, step: Tree) -> Iterator[tuple[Tree, Addend]]:
        """The terms of a sum, with those of a deferred lemma in its place."""
        for term in step["terms"]:
            if term["facts"] and term["facts"][0][0] in place.deferred:
                inner, lemma = place.deferred[term["facts"][0][0]]
                self._lead_up(inner, lemma["formula"], lemma["proof"])
                yield from self._addends(inner, lemma["proof"][-1])
            else:
                yield term["facts"], sums.addend(place, term)

    def _sum(self, place: Place, goal: Tree, step: Tree) -> None:
        page, quote = self.page, self.page.table.quote
        if step.get("scale") and goal != FALSE:
            scale = sums.gaps(place, step["scale"], {})
            opening = ["Multiply by ", page.stated(place, (">", quote(scale), "0")), "."]
            left, right = (scale * place.forms.term(side, {}) for side in goal[1:])
            for inner, lemma in place.deferred.values():
                gap, left = place.forms.gap(lemma["formula"], {}), sums.cleared(left)
                right = left + gap if "<" in goal[0] else left - gap
                divides = any(x.op == "/" for x in left.atoms) or lemma["formula"][0] != goal[0].replace("<", ">")
                reduced = lemma["formula"] if divides else (goal[0], quote(left), quote(right))
                self.say(*opening, " It is enough to show ", page.stated(place, reduced), ".")
                self.prove(inner, reduced, lemma["proof"])
                return
            self.say(*opening)
            goal = goal[0], quote(left), quote(right)
        if goal == FALSE:
            reasons = [place.facts[fact][1] for term in step["terms"] for fact, *_ in term["facts"]]
            self.say("That is impossible (", *page.aside(place, reasons or [said("arithmetic")]), ").")
        else:
            addends = sums.gathered(self._addends(place, step))
            sums.write(page, place, goal, addends, late=self._told() > place.lemmas)


def _instance(op: str, formula: Tree, terms: Tree) -> Tree:
    rest = bind(op, formula[1][len(terms) :], formula[2])
    return positive(substitute(rest, dict(zip(names(formula[1]), terms, strict=False))))


def argument(certificate: Tree) -> list[Line]:
    """The lines of the written proof, as plain data. Of several statements, it is the shortest that is not slight."""
    proofs, statements = certificate["proof"], certificate["statements"]
    at = shortest(list(map(weight, proofs)))
    walk = _Walk(statement := read(statements[at]))
    closing = []
    try:
        for case in (one["formula"] for one in statement["assumptions"] if one.get("says") == "this case"):
            walk.say("In this case ", walk.page.stated(walk.page.root, case), ".")
        walk.prove(walk.page.root.fork(), walk.theory.goal, read(proofs[at]))
    except (Full, RecursionError):
        closing.append("The rest of the proof is in the certificate.")
    if walk.skipped:
        closing.append("Side conditions, such as signs and divisors, are proved in the certificate.")
    opening: list[Words] = []
    if statements[1:]:
        case = series([name(x), f" is {value}"] for x, value in statement.get("case", {}).items())
        where = [", where ", *case] if case else []
        opening.append([f"This is one of {len(statements)} cases", *where, "; the certificate has them all."])
    if ranges := walk.page.glossary.ranges:
        opening.append(["Below, ", *series([name(x), f" ranges over the {says}"] for says, x in ranges.items()), "."])
    lines = [{"depth": 0, "says": words} for words in opening]
    return [*lines, *walk.page.lines, *({"depth": 0, "says": [text]} for text in closing)]
