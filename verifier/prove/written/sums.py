"""A `sum` step, written as a chain from one side of its goal to the other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

from verifier.kernel.syntax import parts, prefix
from verifier.prove.unbounded.algebra import Poly, Tree, product, total
from verifier.prove.unbounded.forms import Scope
from verifier.prove.unbounded.formulas import words
from verifier.prove.written.chains import Addend, chain
from verifier.prove.written.glossary import size
from verifier.prove.written.page import MAX_FORMULA, Page
from verifier.prove.written.places import Place, Reason, said
from verifier.prove.written.readings import AsWritten

MAX_ADDENDS, MAX_LINKS, MAX_MONOMIALS = 60, 12, 16
MAX_BETWEEN = 70
MASS = said("probabilities sum to 1")


def _bound(binders: Tree, terms: Iterable[Poly]) -> Scope:
    return {x: term for (x, _), term in zip(binders, terms, strict=True)}


def _is_elsewhere(use: Tree) -> bool:
    """Whether a fact is the sign of the indicator that leaves one term out of a sum."""
    match use:
        case "square", ("if", ("==", _, _), "0", "1"):
            return True
    return False


def gaps(place: Place, uses: Tree, scope: Scope) -> Poly:
    """The product of the greater side less the smaller, over some instances of facts."""
    facts = [(*prefix(place.facts[name][0]), terms) for name, *terms in uses]
    forms = place.forms
    return product(forms.gap(body, _bound(over, (forms.term(x, scope) for x in xs))) for over, body, xs in facts)


def addend(place: Place, term: Tree) -> Addend:
    """What one term of a `sum` step adds, and why."""
    forms, uses, before = place.forms, term["facts"], place.forms.masses

    def summed(binders: Tree, scope: Scope) -> Poly:
        if not binders:
            return forms.term(term["times"], scope) * gaps(place, uses, scope)
        return forms.over("sum", binders[0][1], lambda x: summed(binders[1:], scope | {binders[0][0]: x}))

    known = [place.facts[name] for name, *_ in uses]
    equations = [reason for formula, reason in known if prefix(formula)[1][0] == "=="]
    strict = all(prefix(formula)[1][0] in ("<", ">") for formula, _ in known)
    reasons = equations[:1] or [r for _, r in known if not r.minor] or [r for _, r in known] or [said("arithmetic")]
    if any(_is_elsewhere(use) for use in uses):
        reasons = [said("a sum of terms that are not negative is at least each of them")]
    gain = summed(term.get("over", ()), {})
    return Addend(gain, "==" if equations else "<" if strict else "<=", tuple(reasons), forms.masses > before)


def gathered(addends: Iterable[tuple[Tree, Addend]]) -> list[Addend]:
    """The addends that are not 0, with those from one instance of an equation taken together."""
    found: dict[object, Addend] = {}
    for at, (uses, one) in enumerate(addends):
        key = uses if one.relation == "==" else at
        found[key] = one._replace(gain=one.gain + found[key].gain) if key in found else one
    return [one for one in found.values() if one.gain]


def reasons_of(addends: Sequence[Addend]) -> list[Reason]:
    """All that some addends rest on."""
    reasons = [reason for one in addends for reason in one.reasons if isinstance(reason, Reason)]
    return [*reasons, *[MASS._replace(minor=all(r.minor for r in reasons))] * any(one.uses_mass for one in addends)]


def cleared(side: Poly) -> Poly:
    """`side`, with each divisor cancelled where it plainly can be."""
    for atom in side.atoms:
        if atom.op == "/" and (top := side.cofactor(atom)) and (quotient := top.over(atom.args[1])):
            return cleared(side - top * atom.poly + quotient)
    return side


def _unfolding(page: Page, place: Place, written: Tree, side: Tree) -> list[Reason]:
    """Why a side as it is `written` equals its normal form."""
    forms, reasons = place.forms, []
    for call, _ in parts(side):
        kind = page.glossary.definitions.get(call[1], {}).get("is") if call[0] == "app" else None
        if kind in ("value", "action value") and all(part[0] != "var" for part, _ in parts(call[2])):
            steps = forms.term(call[2], {})
            if forms.member(-steps, "nat"):
                reasons.append(said("no step is left"))
            elif forms.member(steps - forms.term("1", {}), "nat"):
                reasons.append(Reason("Bellman", call[1]))
    plain = page.root.forms.term(side, {}) if forms.rewrites else None
    if not reasons and (plain is None or page.tidy(plain) != written):
        reasons.append(said("the definitions"))
    if plain is None or plain == forms.term(side, {}):
        return reasons
    return reasons + (place.rewrites_of({x.label for x in plain.deep()}) or [why for _, why in place.rewritten])


def _worked_out(page: Page, place: Place, side: Tree) -> list[tuple[Tree, list[Reason]]]:
    """The ways to write `side`, from how it stands to its normal form, each with why it equals the one before.

    Where one constructed environment takes a step, that is a line of its own.
    """
    before = place.forms.masses
    written, worked = page.tidy(page.written.term(side, {})), page.tidy(place.forms.term(side, {}))
    mass = [MASS] * (place.forms.masses > before)
    if written == worked:
        return [(written, [])]
    reasons = _unfolding(page, place, written, side)
    machines = [page.glossary.definitions[reason.about]["machine"] for reason in reasons if reason.kind == "Bellman"]
    if steps := [page.steps[machine] for machine in machines if machine in page.steps]:
        between = page.tidy(AsWritten(place.forms, steps).term(side, {}))
        if size(between) < MAX_BETWEEN and between != worked:
            return [(written, []), (between, reasons), (worked, [*(Reason("definition", x) for x in steps), *mass])]
    return [(written, []), (worked, reasons + mass)]


def write(page: Page, place: Place, goal: Tree, addends: list[Addend], late: bool) -> None:
    """The chain that shows the comparison `goal`; or, if it is too long, what it rests on.

    A `late` one follows lemmas.
    """
    op, *sides = goal
    if op == "==":
        addends = [one._replace(gain=-one.gain) for one in addends]
    sides = sides[::-1] if ">" in op else sides
    smaller, greater = (place.forms.term(side, {}) for side in sides)
    adds_up = smaller + total(one.gain for one in addends) == greater
    if adds_up and len(addends) <= MAX_ADDENDS and page.has_room:
        downwards, links = chain(smaller, greater, addends, MAX_LINKS, MAX_MONOMIALS)
        first, last = sides[::-1] if downwards else sides
        opening, closing = _worked_out(page, place, first), _worked_out(page, place, last)
        lines = [("==", term, why) for term, why in opening[1:]]
        lines += [(link.relation, page.tidy(link.reached), reasons_of(link.addends)) for link in links]
        lines += [("==", term, why) for (term, _), (_, why) in list(pairwise(closing))[::-1]]
        if lines and size(opening[0][0]) <= MAX_FORMULA and size(closing[0][0]) <= MAX_FORMULA:
            _print(page, place, opening[0][0], lines, late)
            return
    reasons = reasons_of(addends) or [said("the definitions"), *place.rewrites_of(set(words(goal)))]
    omitted = "; the calculation is in the certificate" * bool(addends[1:])
    opening_words = "What was to be shown follows from " if late else "This follows from "
    page.say(opening_words, *page.because(place, [one for one in reasons if one != MASS]), f"{omitted}.")


def _print(page: Page, place: Place, start: Tree, lines: list[tuple[str, Tree, list[Reason]]], late: bool) -> None:
    """A line that is too long to print is passed over, and its relation and reasons go to the next."""
    show, links, relations, reasons = page.glossary.show, [], ["=="], list[Reason]()
    first = show(start, place.letters)
    for relation, term, why in lines:
        relations.append(relation)
        reasons += why
        if size(term) <= MAX_FORMULA:
            strongest = min(relations, key=lambda one: (one == "==", len(one)))
            links.append([strongest, show(term, place.letters), page.aside(place, reasons)])
            relations, reasons = ["=="], []
    if late:
        page.say("Hence")
    page.add({"first": first, "links": links})
