"""The language of claims, evaluated plainly: fractions, recursion, and a deep copy of each function when it is given.

It shares no code with exactrl. A `World` here is one case, with one sample of whatever is not finite.
"""

import random
from collections import defaultdict, namedtuple
from fractions import Fraction as F
from functools import partial
from itertools import product
from types import CellType, FunctionType, MethodType

PROGRAM, WAIT = "program", object()
Step = namedtuple("Step", "action observation reward")
Machine = namedtuple("Machine", "start step after", defaults=[None])
"""`start` lists (state, weight, first observation); `step` gives (observation, reward, chance, state, shown)."""
term, all_of, any_of = F, all, any


class Skipped(Exception):
    pass


class IllFormed(Exception):
    pass


def names(code):
    return [*code.co_names, *(name for inner in code.co_consts if hasattr(inner, "co_names") for name in names(inner))]


def frozen(x, memo=None):
    """A copy of all of the program that `x` leads to, classes included."""
    memo = {} if memo is None else memo
    again = partial(frozen, memo=memo)
    if id(x) in memo:
        return memo[id(x)]
    if isinstance(x, FunctionType) and x.__globals__["__name__"] == PROGRAM:
        cells = tuple(CellType() for _ in x.__closure__ or ())
        twin = memo[id(x)] = FunctionType(x.__code__, {"__name__": PROGRAM}, None, again(x.__defaults__), cells)
        twin.__globals__.update(
            {name: again(x.__globals__[name]) for name in names(x.__code__) if name in x.__globals__}
        )
        for cell, old in zip(cells, x.__closure__ or (), strict=True):
            cell.cell_contents = again(old.cell_contents)
        return twin
    if isinstance(x, type) and x.__module__ == PROGRAM:
        twin = memo[id(x)] = type(x.__name__, (), {"__module__": PROGRAM})
        for name, part in vars(x).items():
            if not name.startswith("__") or name == "__call__":
                setattr(twin, name, again(part))
        return twin
    if type(x).__module__ == PROGRAM:
        twin = memo[id(x)] = object.__new__(again(type(x)))
        vars(twin).update({name: again(part) for name, part in vars(x).items()})
        return twin
    if isinstance(x, MethodType):
        return MethodType(again(x.__func__), again(x.__self__))
    if isinstance(x, partial):
        return partial(again(x.func), *map(again, x.args))
    if type(x) is dict:
        return {key: again(part) for key, part in x.items()}
    return type(x)(map(again, x)) if type(x) in (list, tuple) else x


def cache(function):
    return function


def guard(premise, conclusion):
    return not premise or conclusion()


def exists(_name, options, statement):
    return any([statement(x) for x in options])  # noqa: C419 (each may draw)


def Environment(_actions, start, step):
    step = frozen(step)

    def branches(state, action):
        return [(o, F(r), F(p), to, seen[0] if seen else F(r)) for o, r, p, to, *seen in step(state, action)]

    return Machine([(state, F(weight), None) for state, weight in start.items()], branches)


def automaton(_actions, start, predict, after):
    predict, after = frozen((predict, after))

    def step(s, a):
        return [(o, F(r), F(p), after(s, a, o, F(r)), F(r)) for (o, r), p in predict(s, a).items()]

    return Machine([(start, 1, None)], step, after)


def from_history(actions, predict):
    return automaton(actions, (), predict, lambda h, *step: (*h, Step(*step)))


def k_mdp(actions, k, predict):
    return automaton(actions, (), predict, lambda h, a, o, _: (*h, (a, o))[len(h) + 1 - k if len(h) >= k else 0 :])


def iid(arms):
    arms = frozen(arms)
    return automaton(arms, 0, lambda _, a: {(0, r): p for r, p in arms[a].items()}, lambda *_: 0)


def mdp(table, start, shows_rewards=True):
    table = frozen(table)

    def step(s, a):
        return [(to, F(r), F(p), to, F(r) if shows_rewards else None) for p, to, r in table[s][a]]

    return Machine([(s, F(p), s) for s, p in (start if isinstance(start, dict) else {start: 1}).items()], step)


def pomdp(moves, emissions, start):
    moves, emissions = frozen((moves, emissions))

    def step(s, a):
        return [(o, r, F(p) * F(q), to) for to, p in moves[s][a].items() for (o, r), q in emissions[to].items()]

    return Environment((), start, step)


class Outcome(namedtuple("Outcome", "action observation reward shown memory chance")):
    def but(self, **changes):
        return self._replace(**{"shown": changes["reward"]} | changes if "reward" in changes else changes)


def Transformed(source, change, memory=None, ask=None, actions=None, transparent=False):
    change, ask = frozen((change, ask))

    def step(state, a):
        asked = ask(state[1], a) if ask else a
        row = [(None, F(0), 1, state[0], F(0))] if asked is WAIT else source.step(state[0], asked)
        return [
            (b.observation, F(b.reward), p * F(b.chance), (to, b.memory), b.shown)
            for o, r, p, to, shown in row
            for b in change(Outcome(a, o, r, shown, state[1], 1))
        ]

    return Machine([((s, memory), weight, first) for s, weight, first in source.start], step)


def rule(change):
    return lambda source, *args: Transformed(source, partial(lambda f, args, b: f(b, *args), change, args))


def construction(build):
    return build


def AsIf(source, change):
    changed = Transformed(source, change).step

    def step(s, a):
        return [(o, r, p, source.after(s, a, o, shown), shown) for o, r, p, _, shown in changed((s, None), a)]

    return Machine(source.start, step, source.after)


def bit(b):
    return [b.but(reward=1, chance=b.reward), b.but(reward=0, chance=1 - b.reward)]


channel, single_bit = rule(bit), partial(AsIf, change=bit)
pushforward = rule(lambda b, code: [b.but(reward=code(b.reward))])
hidden_reward = rule(lambda b: [b.but(shown=None)])
observed_reward = rule(lambda b: [b.but(observation=(b.observation, b.shown))])


def multi_bit(source, d, code):
    code = frozen(code)

    def spell(b):
        o, first, *rest = b.memory or (b.observation, *code(b.reward, d))
        return [b.but(observation=o, reward=first, memory=(o, *rest) if rest else ())]

    return Transformed(source, spell, (), lambda queue, a: WAIT if queue else a)


def action_bits(source, blank=0, decode=lambda bits: bits[0]):
    decode = frozen(decode)
    return Transformed(source, lambda b: [b], ask=lambda _, a: decode((a,)))


def Mixture(prior):
    prior = list(prior)
    start = [((i, s), F(p) * q, first) for i, (mu, p) in enumerate(prior) for s, q, first in mu.start]
    return Machine(start, lambda s, a: [(o, r, p, (s[0], to), x) for o, r, p, to, x in prior[s[0]][0].step(s[1], a)])


def Blend(weights):
    def after(states, *step):
        return tuple(mu.after(s, *step) for (mu, _), s in zip(weights, states, strict=True))

    def step(states, a):
        rows = [(F(q), branch) for (mu, q), s in zip(weights, states, strict=True) for branch in mu.step(s, a)]
        return [(o, r, q * p, after(states, a, o, x), x) for q, (o, r, p, _, x) in rows]

    return Machine([(tuple(mu.start[0][0] for mu, _ in weights), 1, None)], step, after)


class Policy:
    def __init__(self, act, update=lambda h, *step: (*h, Step(*step)), start=lambda _: ()):
        self.act, self.update, self.start = frozen((act, update, start))

    @staticmethod
    def always(choice):
        choice = frozen(choice)
        return Policy(lambda _: choice)

    @staticmethod
    def uniform(actions):
        return Policy.always(dict.fromkeys(actions, F(1, len(actions))))

    @staticmethod
    def stationary(act):
        return Policy(act, lambda _memory, _a, o, _r: o, lambda first: first)


def reading_observed_reward(pi):
    return Policy(pi.act, lambda memory, a, pair, _: pi.update(memory, a, *pair), pi.start)


class Discount:
    """A discount is the weight of the reward at time t, to an agent of some age."""

    @staticmethod
    def geometric(gamma, absolute=False):
        return lambda t, age: F(gamma) ** (t if absolute else t - age)

    @staticmethod
    def sequence(weights):
        weights = frozen(weights)
        return lambda t, _: F(weights(t) if callable(weights) else [*weights, 0, 0, 0][t])

    by_age = staticmethod(frozen)


def beliefs(mu, h):
    """For each first observation, the weight of each state together with `h`."""
    found = defaultdict(list)
    for state, weight, first in mu.start:
        found[first].append((state, weight))
    for a, o, r in h:
        for first, pairs in found.items():
            found[first] = [(b[3], p * b[2]) for s, p in pairs if p for b in mu.step(s, a) if (b[0], b[4]) == (o, r)]
    return found


def P(mu, h):
    return sum((p for pairs in beliefs(mu, h).values() for _, p in pairs), F(0))


def Q(mu, pi, gamma, m, h=(), first_action=None):
    weight = gamma if callable(gamma) else Discount.geometric(gamma)

    def value(pairs, memory, t, action=None):
        if t >= m:
            return F(0)
        if action is None and pi is None:
            return max(value(pairs, None, t, a) for a in (0, 1))
        if action is None:
            chosen = pi.act(memory)
            chances = chosen if isinstance(chosen, dict) else {chosen: 1}
            return sum(F(p) * value(pairs, memory, t, a) for a, p in chances.items() if F(p))
        total, following = F(0), defaultdict(list)
        for state, q in pairs:
            for o, r, p, to, shown in mu.step(state, action) if q else ():
                total += q * p * r * F(weight(t, len(h)))
                following[o, shown] += [(to, q * p)] if p else []
        later = ((after, pi and pi.update(memory, action, *e)) for e, after in following.items() if after)
        return total + sum(value(after, kept, t + 1) for after, kept in later)

    total = F(0)
    for first, pairs in beliefs(mu, h).items():
        memory = pi and pi.start(first)
        for step in h:
            memory = pi and pi.update(memory, *step)
        total += value(pairs, memory, len(h), first_action)
    return total / P(mu, h) if h else total


V = Q


def Vstar(mu, gamma, m, h=()):
    return Q(mu, None, gamma, m, h)


class Steps(tuple):
    def map(self, rewrite):
        return Steps(Step(*new) for step in self for new in rewrite(step))


class World:
    def __init__(self, scope, picks, seed):
        self.scope, self.picks, self.seed = scope, dict(picks), seed
        self.opened, self.rows, self.asserted, self.sampled = [], {}, False, False

    def choice(self, name, options):
        if not (options := list(options)):
            raise IllFormed if self.asserted else Skipped
        if name not in self.picks:
            self.picks[name] = 0
            self.opened.append((name, len(options)))
        return options[self.picks[name]]

    def assume(self, holds):
        if not holds:
            raise Skipped

    def row(self, key, outcomes, semimeasure=False, deterministic=False, positive=False):
        self.sampled = True
        if key not in self.rows:
            chance = random.Random(f"{self.seed} {key[0]} {len(self.rows)}")
            size = len(outcomes := list(outcomes)) + semimeasure
            weights = [chance.randint(1, 7) for _ in range(size)]
            if not positive and (deterministic or chance.random() < self.seed % 3 / 2):
                weights = chance.sample([1] + [0] * (size - 1), size)
            self.rows[key] = {x: F(n, sum(weights)) for x, n in zip(outcomes, weights, strict=False)}
        return self.rows[key]

    def letters(self, kind, given=None):
        if given is not None:
            return [F(x) if kind == "rewards" else x for x in given]
        size = self.choice(kind, range(1 + (kind == "rewards"), self.scope[kind] + 1))
        return sorted([F(0), F(1), F(1, 2)][:size]) if kind == "rewards" else range(size)

    def function(self, name, at_least=None, at_most=None, above=None, below=None):
        low, high = F(above if at_least is None else at_least), F(below if at_most is None else at_most)
        strict = above is not None or below is not None
        return lambda *at: low + (high - low) * self.row((name, at), (0, 1), positive=strict)[0]

    def real(self, name, *bounds, **strict):
        return self.function(name, *bounds, **strict)()

    def kernel(self, name, outcomes, **options):
        return lambda *at: self.row((name, at), outcomes, **options)

    def distribution(self, name, outcomes, **options):
        return self.kernel(name, outcomes, **options)()

    def discount(self, name, ages=False):
        return lambda t, age: self.function(name, 0, 3)(t, ages and age)

    def horizon(self, name, at_least=1, checked_to=9):
        return self.choice(name, range(at_least, min(checked_to, self.scope["horizon"]) + 1))

    def action(self, name, actions=None):
        return self.choice(name, self.letters("actions", actions))

    def observation(self, name, observations=None):
        return self.choice(name, self.letters("observations", observations))

    def reward(self, name, rewards=None):
        return self.choice(name, self.letters("rewards", rewards))

    def history(self, name, before=9, checked_to=9, actions=None, observations=None, rewards=None):
        letters = map(self.letters, ("actions", "observations", "rewards"), (actions, observations, rewards))
        steps = [Step(*step) for step in product(*letters)]
        length = self.choice(name, range(min(before - 1, checked_to, self.scope["history"]) + 1))
        return Steps(self.choice((name, t), steps) for t in range(length))

    def fresh(self, name, kind):
        letters, calls = self.letters(kind), iter(range(99))
        return lambda: self.choice((name, next(calls)), letters)

    def reward_map(self, name):
        return lambda r: self.choice((name, r), (F(0), F(1)))

    def policy(self, name, actions=None, deterministic=False, reads_rewards=True, stationary=False):
        letters = self.letters("actions", actions)

        def update(h, a, o, r):
            return (o,) if stationary else (*h, (a, o, reads_rewards and r))

        return Policy(
            lambda h: self.row((name, h), letters, deterministic=deterministic),
            update,
            lambda first: () if first is None else (first,),
        )

    def environment(
        self, name, actions, observations=None, rewards=None, reads_rewards=True, finite_state=False, within=None, **how
    ):
        percepts = list(product(self.letters("observations", observations), self.letters("rewards", rewards)))
        if finite_state:
            states = range(self.choice("states", range(1, self.scope["states"] + 1)))
            start = self.row((name,), states, deterministic=how.get("deterministic", False))
            rows = self.kernel(name, list(product(percepts, states)), **how)
            return Environment(actions, start, lambda s, a: [(*e, p, to) for (e, to), p in rows(s, a).items()])

        def predict(h, a):
            row = self.row((name, h, a), percepts, **how)
            if within is None or len(h) >= within[2]:
                return row
            near = {(o, r): p for o, r, p, _, _ in within[0].step(h, a)}
            return {e: (1 - F(within[1])) * near[e] + F(within[1]) * p for e, p in row.items()}

        return automaton(actions, (), predict, lambda h, a, o, r: (*h, (a, o, r) if reads_rewards else (a, o)))
