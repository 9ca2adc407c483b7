"""MDPs of any size in a statement. Each operator's result is a definition, which says under "as" what it is."""

from __future__ import annotations

from verifier.language.binders import binding_of
from verifier.language.display import tree
from verifier.language.mdp.process import Transitions
from verifier.language.mdp.vectors import Vector, value_at
from verifier.language.terms import ARITHMETIC, Node, Term
from verifier.tracing.generic import logic
from verifier.tracing.generic.builder import AbstractSet
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.stand_ins import StandIn
from verifier.tracing.generic.translate import Translator, translates

Place = tuple[StandIn, ...]


@translates("entry")
def _entry(translator: Translator, node: Node) -> Tree:
    return translator.part(Vectors).at(node.args[0], node.args[1:])


@translates(*(f"defined mdp.{name}" for name in ("norm", "span", "largest", "smallest", "tv")))
def _extreme(translator: Translator, node: Node) -> Tree:
    return translator.part(Vectors).define(node.args[0], tree(node), (), translator.term(node.args[2]))


@translates("solution")
def _solution(_translator: Translator, _node: Node) -> Tree:
    raise OutOfReach("it is about the values of a named MDP, whose size is fixed")


class Vectors:
    """Translates functions of states, and declares what they are made of."""

    def __init__(self, translator: Translator) -> None:
        self._translator, self._builder = translator, translator.builder
        self._calls: dict[int, tuple[Vector, Place, Tree]] = {}

    def at(self, x: Vector, place: Place) -> Tree:
        """`x` at a state, or at a state and an action."""
        if x.op in ARITHMETIC:
            return self._translator.term(Term(x.op, *(value_at(arg, place) for arg in x.args)))
        if (known := self._calls.get(id(x))) is None:
            conditions = len(self._builder.conditions)
            variables: Place = tuple(map(AbstractSet.stand_in, x.space.sets(x.per_action), "sa"))
            known = x, variables, self._call(x, variables)
            if len(self._builder.conditions) == conditions:  # a condition is required under the premises of each use
                self._calls[id(x)] = known
        _, variables, call = known
        return logic.substitute(call, {old.term[1]: new.term for old, new in zip(variables, place, strict=False)})

    def _call(self, x: Vector, place: Place) -> Tree:
        """A symbol for `x`, applied to the variables of `place`."""
        arguments, domains = [p.term for p in place], tuple(one.term for one in x.space.sets(x.per_action))
        match x.op, x.args:
            case "drawn", (name, low, high):
                bounds = {key: str(bound) for key, bound in (("at_least", low), ("at_most", high)) if bound is not None}
                return logic.app(self._builder.draw(name, name, "function", of=domains, **bounds), *arguments)
            case "policy", (name, deterministic, _):
                row = {"of": domains[:1], "over": domains[1:], "deterministic": deterministic}
                return logic.app(self._builder.draw(name, name, "row", **row), *arguments)
            case "total" | "optimal", _:
                return self._value(x, place[0])
        return self.define(x.recipe.name, tree(x), place, self._body(x, place))

    def _body(self, x: Vector, place: Place) -> Tree:
        match x.op, x.args:
            case "named", (inner,) if inner.op in ("best", "sum"):
                return self._body(inner, place)
            case "named", (inner,):
                return self.at(inner, place)
            case "distribution", (weights,):
                for holds in weights >= 0, weights.sum() == 1:
                    self._builder.require(self._translator.term(holds), "a policy is a distribution")
                return self.at(weights, place)
            case "given", (listing,):
                images = {}
                for variable in place:
                    binding = binding_of(listing)
                    assert binding is not None
                    (bound,) = binding.elements
                    assert isinstance(bound, StandIn)
                    images[bound.term[1]], listing = variable.term, binding.bodies[0]
                return logic.substitute(self._translator.term(listing), images)
            case "best" | "sum", (q,):
                a = x.space.actions.stand_in("a")
                return self._over("sup" if x.op == "best" else "sum", a, self.at(q, (*place, a)))
        if x.op not in ("next", "distance"):
            raise OutOfReach(f"{x.op} cannot yet be stated for every size")
        later = x.space.states.stand_in("s'")
        chance = self._chance(x.args[0], (*place, later))
        if x.op == "next":
            return self._over("sum", later, ("*", chance, self.at(x.args[1], (later,))))
        gap = "-", chance, self._chance(x.args[1], (*place, later))
        return "/", self._over("sum", later, ("abs", gap)), "2"

    def _over(self, op: str, variable: StandIn, body: Tree) -> Tree:
        return op, self._builder.binders(variable.term), body

    def _chance(self, moves: Transitions, place: Place) -> Tree:
        states, actions, name = moves.space.states.term, moves.space.actions.term, f"{moves.recipe.name}.P"
        row = self._builder.draw(name, name, "row", of=(states, actions), over=(states,))
        return logic.app(row, *(letter.term for letter in place))

    def _name(self, stem: str, variables: list[Tree], body: Tree) -> str:
        """The same name for the same function."""
        key = logic.tidy(("lambda", self._builder.binders(*variables), body), {})
        return self._builder.name(stem.removeprefix("mdp.") if stem[0].isalpha() else "f", (Vectors, key))

    def define(self, stem: str, shown: Tree, place: Place, body: Tree) -> Tree:
        """A call of the function with this `body`. The variables of binders further out become more arguments."""
        own = [variable.term for variable in place]
        arguments = own + [x for x in map(logic.var, logic.free_variables(body)) if x not in own]
        if (name := self._name(stem, arguments, body)) not in self._builder.definitions:
            self._builder.define(name, "function", [(tuple(arguments), body)], **{"as": shown})
        return logic.app(name, *arguments)

    def _value(self, x: Vector, s: StandIn) -> Tree:
        """The solution of Bellman's equation, for a policy or for the optimum."""
        process, a, later = x.args[0], x.space.actions.stand_in("a"), x.space.states.stand_in("s'")
        chance, rate = self._chance(process.transitions, (s, a, later)), self._translator.term(process.gamma)
        optimal = x.op == "optimal"
        reward = self.at(x.args[-1], (s, a) if optimal else (s,))
        taken = None if optimal else self.at(x.args[1], (s, a))

        def row(name: str) -> Tree:
            moved = self._over("sum", later, ("*", chance, ("just", logic.app(name, later.term))))
            return moved if optimal else self._over("sum", a, ("*", taken, moved))

        variables, equation = [s.term, a.term][: 1 + optimal], ("+", rate, reward, row(""))
        if any(logic.var(name) not in variables for name in logic.free_variables(equation)):
            raise OutOfReach("a value with no horizon depends on the variable of a sum or a for_all")
        if (name := self._name(x.recipe.name, variables, equation)) not in self._builder.definitions:
            over, *choose = self._builder.binders(*variables)
            member = {"name": name, "as": tree(x), "over": (over,), "choose": tuple(choose)}
            self._builder.define(
                name, "fixed point", rate=rate, members=[{**member, "reward": reward, "next": row(name)}]
            )
        return logic.app(name, s.term)
