"""A belief over finitely many hidden states is a weight for each state, so its means are plain sums."""

from verifier.prove.unbounded.algebra import Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Tactic
from verifier.prove.unbounded.formulas import put
from verifier.prove.unbounded.tracks import EMPTY, PROBE, is_history, probe, steps_from

OUTCOME = (("first", "any"), ("state", "any"))


def _mean(row: Tree, body: Tree) -> Tree:
    return "mean", OUTCOME, row, body


def _start(context: Context, name: str) -> tuple[Tree, Tree] | None:
    """The first observation and the set of states, if the belief called `name` starts spread over such a set."""
    mean = context.forms.mean(("app", name, EMPTY), {}, 2, lambda *outcome: probe(context, *outcome))
    outcomes = [atom for atom in mean.deep() if atom.label == PROBE]
    if len(outcomes) != 1 or outcomes[0].args[0].free or not (state := outcomes[0].args[1].atom) or state.op != "var":
        return None
    return context.table.quote(outcomes[0].args[0]), state.domain


def _weigh(context: Context, name: str, history: Atom, first: Tree, states: Tree, tactic: Tactic) -> bool:
    over, belief = (("s", states),), ("app", name, ("var", "h"))
    weight, f = ("apply", ("var", "weight"), ("var", "s")), ("apply", ("var", "f"), ("var", "first"), ("var", "state"))
    row = ("sum", over, ("*", weight, ("just", first, ("var", "s"))))
    same = ("forall", (("f", ("function", 2)),), ("==", _mean(belief, f), _mean(row, f)))
    known = ("exists", (("weight", ("function", 1)),), ("and", same, ("forall", over, (">=", weight, "0"))))

    def prove(inner: Context, after: Tree, before: Tree) -> Proof | None:
        if before is not None:
            inner.rewrite(f"{inner.notes['obtained', inner.notes['hypothesis']]}.0")
        there = ("if", ("==", ("var", "state"), ("var", "x")), "1", "0")
        witness = ("lambda", (("x", "any"),), _mean(("app", name, after), there))
        inner.steps.append({"rule": "witness", "with": [witness]})
        return tactic(inner, put(known[2], {"h": after, "weight": witness}))

    goal = ("forall", (("h", history.domain),), known)
    if not (lemma := context.have(goal, lambda inner, _: steps_from(inner, history, known, prove), "invariant")):
        return False
    context.rewrite(f"{context.notes['obtained', context.apply(lemma, [context.table.quote(history.poly)])]}.0")
    return True


def spread(context: Context, gap: Poly, tactic: Tactic) -> bool:
    """From now on, read one such belief in `gap` by its weights, if there is one."""
    for atom in gap.deep():
        if atom.op == "mean" and context.problem.definitions[atom.label].get("is") == "belief":
            history, key = atom.args[0].atom, ("spread", atom.label, atom.args[0])
            if history and is_history(history) and key not in context.notes:
                context.notes[key] = None
                if (start := _start(context, atom.label)) and _weigh(context, atom.label, history, *start, tactic):
                    return True
    return False
