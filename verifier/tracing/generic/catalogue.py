"""The machines and discounts of one statement, each with its name and what is asked of it."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.policy import Policy
from verifier.core.recipe import Made, identity
from verifier.language.display import text, tree
from verifier.tracing.generic import endless, forks, logic
from verifier.tracing.generic.builder import Entry
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.machines import EnvironmentRules, PolicyRules, Rules
from verifier.tracing.generic.reals import Whole
from verifier.tracing.generic.stand_ins import Domain, real_term
from verifier.tracing.generic.world import StandIns

MAX_NAME = 40
MAX_ROUNDS = 200
"""A machine's code may ask about another machine, which then needs more clauses. This many may be found in all."""


class Catalogue:
    """Terms name a machine's definitions at once. Its clauses are found by `close`, when all that is asked is known."""

    def __init__(self, store: StandIns) -> None:
        self._store, self._builder = store, store.builder
        self._environments: dict[int, EnvironmentRules] = {}
        self._policies: dict[int, PolicyRules] = {}
        self._discounts: dict[int, tuple[Discount, Entry, list[Entry]]] = {}
        self.afterwards: dict[Hashable, Callable[[], None]] = {}
        """What is to be defined once every machine has its clauses."""

    def _key(self, machine: Made) -> int:
        """A variable for an outcome or a step serves every clause, so no machine may carry one into its own."""
        if machine.is_inner and self._builder.running:
            raise OutOfReach(f"{machine.recipe.name} is made and valued inside a machine or a map")
        return identity(machine)

    def _name(self, machine: Made) -> str:
        shown = text(tree(machine)) if machine.recipe.args else machine.recipe.name
        stem = shown if len(shown) <= MAX_NAME and "?" not in shown else machine.recipe.name
        # A drawn machine's row has the name of the draw, so the names of machines are kept apart from those of symbols.
        taken = {rules.name for rules in self._rules()}
        return next(name for n in range(1, len(taken) + 2) if (name := stem + f"_{n}" * (n > 1)) not in taken)

    def _rules(self) -> list[Rules]:
        return [*self._environments.values(), *self._policies.values()]

    def environment(self, environment: Environment) -> EnvironmentRules:
        """The rules of `environment`. Constructions that were made alike share them."""
        if (key := self._key(environment)) not in self._environments:
            self._environments[key] = EnvironmentRules(self._store, self._name(environment), environment)
        return self._environments[key]

    def policy(self, policy: Policy) -> PolicyRules:
        if (key := self._key(policy)) not in self._policies:
            self._policies[key] = PolicyRules(self._store, self._name(policy), policy)
        return self._policies[key]

    def discount(self, discount: Discount) -> Entry:
        """The discount of a value's definition. Its side conditions are required at each use."""
        if "terms" in vars(discount):
            raise OutOfReach(f"the class of {discount.recipe.name} overrides `terms`; give Discount a function")
        if discount.rate is not None:
            return {"rate": real_term(discount.rate)}
        if self._key(discount) not in self._discounts:
            builder, entry = self._builder, Entry(ages=discount.ages)
            clock = [builder.variable(name, Domain("nat")) for name in ("t", "age")]
            builder.flush()
            before = len(builder.conditions)
            ways = builder.explore(lambda: discount.terms(Whole({clock[0]: 1}), Whole({clock[-1]: 1})))
            met, builder.conditions[before:] = builder.conditions[before:], []
            for at, key in enumerate(("now", "later")):
                body = forks.conditional(ways, lambda terms, at=at: real_term(terms[at]))  # type: ignore[misc]
                if not discount.ages and clock[1][1] in logic.free_variables(body):
                    raise OutOfReach(f"the discount {discount.recipe.name} reads the age, and was made with ages=False")
                name = builder.name(f"{discount.recipe.name}.{key}", (key, identity(discount)))
                entry[key] = builder.define(
                    name, "function", [(tuple(clock[: 1 + discount.ages]), body)], **{"as": (key, discount.recipe.name)}
                )
            self._discounts[identity(discount)] = discount, entry, met
        _, entry, met = self._discounts[identity(discount)]
        self._builder.conditions += met
        return entry

    def close(self) -> None:
        """Find every machine's clauses, and give them to the builder."""
        for _ in range(MAX_ROUNDS):
            if (rules := next((rules for rules in self._rules() if not rules.is_closed), None)) is None:
                break
            rules.close()
            for policy in self._policies.values():
                policy.is_closed &= rules not in policy.partners
        else:
            raise OutOfReach("the machines ask about one another without end")
        for machine in (*self._environments.values(), *self._policies.values()):
            machine.publish()
        for define in self.afterwards.values():
            define()

    def resolver(self) -> Callable[[Tree], Tree]:
        """What `finish` applies. A machine with one mode of one hole has that hole for its state."""
        bare = {rules.tag(0) for rules in self._rules() if len(rules.modes) == 1}
        environments = {rules.name: rules for rules in self._environments.values()}
        definitions = self._builder.definitions

        def resolve(part: Tree) -> Tree:
            if part[0] == "start of":
                return logic.rewrite(environments[part[1]].starts[0][2], resolve)
            if part[0] == "rows of":
                return logic.rewrite(endless.row_facts(environments[part[1]]), resolve)
            if part[0] == "make" and len(part) == 3 and part[1] in bare:
                return part[2]
            if part[0] == "app" and (definition := definitions.get(part[1])):
                if part[1] in constants:
                    return constants[part[1]]
                if definition["is"] == "after" and part[3] == logic.EMPTY and definition["machine"] in recorders:
                    return part[2]
            return part

        constants: dict[str, Tree] = {}
        recorders = set()
        for rules in self._rules():
            clauses = {
                rule: [_resolved(clause, resolve) for clause in rules.clauses.get(rule, [])[:2]] for rule in _RULES
            }
            if len(clauses["after"]) == 1 and _records(*clauses["after"][0]):
                recorders.add(rules.name)
            if (
                isinstance(rules, PolicyRules)
                and len(start := clauses["start"]) == 1
                and not logic.free_variables(start[0][1])
            ):
                constants[rules.rule("start")] = start[0][1]
        return resolve


_RULES = ("start", "after")


def _resolved(clause: tuple[tuple[Tree, ...], Tree], resolve: Callable[[Tree], Tree]) -> tuple[tuple[Tree, ...], Tree]:
    return tuple(logic.rewrite(pattern, resolve) for pattern in clause[0]), logic.rewrite(clause[1], resolve)


def _records(patterns: tuple[Tree, ...], body: Tree) -> bool:
    """Whether the one clause of an `after` adds the whole step to a history. The state is then the history itself."""
    return body == ("make", "then", *patterns)
