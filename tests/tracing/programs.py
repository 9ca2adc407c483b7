"""Random honest claim programs, each checked by exactrl and by the plain evaluator.

For a long run: `PYTHONPATH=tests python -m tracing.programs FIRST_SEED COUNT`.
"""

import functools
import random
import sys
from collections import Counter, defaultdict
from fractions import Fraction

from tracing import plain

import verifier

PREAMBLE = """
from dataclasses import dataclass
from fractions import Fraction as F
from functools import partial

A, LEVEL, TABLE, ITEMS = (0, 1), F(1, 2), {"x": F(1), "rows": [F(0), F(1, 4)]}, [F(1, 4), F(1)]

class Config:
    scale = F(1, 2)
    def __init__(self, x):
        self.x = x
    def pay(self):
        return self.x * self.scale
    def __call__(self, h, a):
        return {(a, self.x): 1}

@dataclass
class Knobs:
    k: F

CONFIG = Config(F(1))

@cache
def remembered(i):
    return ITEMS[i] * LEVEL

def fixed(value, h, a):
    return {(0, value): F(1, 2), (1, LEVEL): F(1, 2)}

@rule
def scaled(b, knobs=None):
    yield b.but(reward=b.reward * (TABLE["x"] if knobs is None else knobs.k))

@construction
def bandit():
    return iid({0: {ITEMS[0]: 1}, 1: {LEVEL: 1}})

EARLY = from_history(A, lambda h, a: {(0, TABLE["rows"][a]): 1})

def body(w):
    global LEVEL
    c, box, knobs, local = F(1), Config(F(1, 4)), Knobs(F(1, 2)), {0: [F(1)]}
    kept = [EARLY]
"""
PLACES = 'c LEVEL TABLE["x"] TABLE["rows"][1] ITEMS[0] CONFIG.x CONFIG.scale Config.scale box.x knobs.k local[0][0]'
NUMBERS = "F(0)", "F(1)", "F(1, 2)", "F(1, 4)", "F(3, 4)"
VISIBLE = [
    "iid({{0: {{{x}: 1}}, 1: {{1: {p}, 0: 1 - {p}}}}})",
    "from_history(A, lambda h, a: {{(a, {r}): 1}})",
    "from_history(A, lambda h, a: {{(0, h[-1].reward if h else {r}): {p}, (1, 0): 1 - {p}}})",
    "from_history(A, box)",
    "from_history(A, partial(fixed, {x}))",
    "automaton(A, 0, lambda s, a: {{(s, {r} * a): 1}}, lambda s, a, o, r: int(r > {s}))",
    "k_mdp(A, 1, lambda h, a: {{(a, {r} if h and h[0][0] else {s}): 1}})",
    "bandit()",
    "EARLY",
]
HIDDEN = [
    "Environment(A, {{0: {p}, 1: 1 - {p}}}, lambda s, a: [(0, {r} * (s == a), 1, s)])",
    "Environment(A, {{0: 1}}, lambda s, a: [(0, 1, {p}, 1), (0, 0, 1 - {p}, 0, None)] if s == 0 else [])",
    "mdp({{s: {{a: [({p}, a, {x}), (1 - {p}, s, 0)] for a in A}} for s in A}}, 0)",
    "mdp({{s: {{a: [(1, a, {x} * s)] for a in A}} for s in A}}, {{0: F(1, 4), 1: F(3, 4)}}, shows_rewards=False)",
    "pomdp({{s: {{a: {{a: {p}, 1 - a: 1 - {p}}} for a in A}} for s in A}}, "
    "{{s: {{(0, {x} * s): 1}} for s in A}}, {{0: 1}})",
    "kept[-1]",
    "kept[len(kept) // 2]",
]
WRAPPERS = [
    "channel({mu})",
    "hidden_reward({mu})",
    "scaled({mu})",
    "scaled({mu}, knobs)",
    "pushforward({mu}, lambda r: r * {r})",
    "Transformed({mu}, lambda b: [b.but(chance={r}), b.but(chance=1 - {r}, reward=0)])",
    "Transformed({mu}, lambda b: [b.but(reward={r} if b.memory else b.reward, memory=1)], memory=0)",
    "Transformed({mu}, lambda b: [b], ask=lambda _, a: a if {r} else 1 - a, actions=A)",
    "Transformed({mu}, lambda b: [b.but(memory=1 - b.memory)], memory=0, ask=lambda z, a: WAIT if z else a)",
    "Transformed({mu}, lambda b: [b], transparent=True)",
    "multi_bit({mu}, 2, lambda r, d: (int(r > {r}), 1))",
    "action_bits({mu}, decode=lambda bits: bits[0] if {r} else 1 - bits[0])",
    "Mixture([({mu}, {p}), (EARLY, 1 - {p})])",
]
ON_VISIBLE = [
    "single_bit({mu})",
    "AsIf({mu}, lambda b: [b.but(reward=max(b.reward, {r}))])",
    "Blend([({mu}, F(1, 4)), (EARLY, F(3, 4))])",
]
POLICIES = [
    "Policy.always(1)",
    "Policy.always({{0: {p}, 1: 1 - {p}}})",
    "Policy.uniform(A)",
    "Policy(lambda h: int({r} > F(1, 3)))",
    "Policy(lambda h: {{0: {r}, 1: 1 - {r}}} if h else 1)",
    "Policy.stationary(lambda o: int(o == 1 or {r} == 1))",
    "Policy(lambda z: z, lambda z, a, o, r: int(r is None or r < {r}), lambda _: 0)",
]
DISCOUNTS = [
    "1",
    "{p}",
    "Discount.geometric({x}, absolute=True)",
    "Discount.sequence([1, {x}])",
    "Discount.sequence(lambda t: {r} + t)",
    "Discount.by_age(lambda t, age: {r} ** (t - age) + age)",
]
REALS = [
    'w.real("p", 0, 1)',
    'w.real("p", above=0, below=1)',
    'w.function("u", 0, 1)(F(1, 2))',
    'w.distribution("d", "xy")["x"]',
    'w.distribution("d", "x", semimeasure=True)["x"]',
    'w.kernel("k", "xy", positive=True)(0)["y"]',
]
ENVIRONMENT_OPTIONS = "semimeasure=True", "deterministic=True", "observations=(0,)", "rewards=(0, F(1, 4))"
POLICY_OPTIONS = "deterministic=True", "reads_rewards=False", "stationary=True"
STATEFUL = """\
calls = [0]
def tiring(s, a):
    calls[0] += 1
    return [(0, int(calls[0] > {}), 1, 0)]
yield V(Environment(A, {{0: 1}}, tiring), Policy.always(0), 1, 99) == 0"""


class Writer:
    """Writes the body. Each assertion is `judge(number, term)`, which is given its meaning afterwards."""

    def __init__(self, chance):
        self.chance, self.pick, self.lines, self.count, self.choices = chance, chance.choice, [], 0, 0
        self.kind = chance.choices(["finite", "real", "machines", "stateful"], [72, 16, 10, 2])[0]
        self.scope = {"actions": 2, "observations": 1, "rewards": 2, "horizon": 2, "history": 1, "states": 2}
        self.scope.update(self.pick([{}, {}, {"observations": 2}, {"rewards": 3}]))
        self.places, self.real = chance.sample(PLACES.split(), 3), self.pick(REALS)
        if self.kind == "real":
            self.lines.append(f"p = {self.real}")
        if self.kind == "machines":
            self.drawn()
        self.block("", chance.randint(1, 4) if self.kind != "machines" else 0)
        self.assertion("")
        if self.kind == "stateful":
            self.lines = STATEFUL.format(chance.randrange(3, 90)).split("\n")

    def read(self):
        return self.pick([*self.places * 3, "box.pay()", "CONFIG.pay()", "remembered(0)"])

    def fill(self, templates, **parts):
        x = self.pick(self.places)
        p = "p" if self.kind == "real" and self.chance.random() < 0.5 else x
        return self.pick(templates).format(x=x, p=p, r=self.read(), s=self.read(), **parts)

    def some(self, options):
        return "".join(f", {option}" for option in options if self.chance.random() < 0.3)

    def drawn(self):
        how = self.pick(["", "", ", reads_rewards=False", ", finite_state=True"]) + self.some(ENVIRONMENT_OPTIONS)
        if self.chance.random() < 0.15:
            how, near = "", f"within=(mu, {self.pick(['0', 'F(1, 10)'])}, {self.pick('12')})"
            self.lines += ['mu = w.environment("mu", actions=A)', f'nu = w.environment("nu", actions=A, {near})']
        else:
            self.lines += [f'mu = w.environment("mu", actions=A{how})', "nu = mu"]
        self.lines.append(f'pi = w.policy("pi"{self.some(POLICY_OPTIONS)}{self.pick(["", ", actions=A"])})')
        self.is_visible = "finite_state" not in how

    def machine(self):
        is_visible = self.chance.random() < 0.6
        return self.wrapped(self.fill(VISIBLE if is_visible else HIDDEN), is_visible)

    def wrapped(self, mu, is_visible):
        if is_visible and self.chance.random() < 0.2:
            mu = self.fill(ON_VISIBLE, mu=mu)
        return self.fill(WRAPPERS, mu=mu) if self.chance.random() < 0.4 else mu

    def number(self):
        """A number, which is drawn if the program has few cases so far."""
        if self.choices >= 2 or self.chance.random() < 0.55:
            return self.pick(NUMBERS)
        name = f"n{len(self.lines)}"
        self.choices += 1
        return self.pick(
            [
                *[f'w.choice("{name}", ({self.pick(NUMBERS)}, {self.pick(NUMBERS)}))'] * 4,
                f'F(w.choice("{name}", range(w.choice("size", (2, 0, 1)))))',
                f'F(w.action("{name}", A))',
                f'F(w.observation("{name}"))',
                f'F(int(4 * w.reward("{name}"{self.pick(["", ", (0, F(1, 4))"])})), 4)',
                f'F(int(w.reward_map("{name}")(F(1, 2))))',
                f'F(1, w.horizon("{name}"{self.pick(["", ", at_least=2", ", checked_to=1"])}))',
            ]
        )

    def block(self, indent, size):
        for _ in range(size):
            kind, place = self.chance.random(), self.pick(self.places)
            if kind < 0.35:
                self.lines.append(f"{indent}{place} = {self.number()}")
            elif kind < 0.55:
                self.lines.append(f"{indent}kept.append({self.machine()})")
            elif kind < 0.7:
                self.assertion(indent)
            elif len(indent) < 8:
                loop = f"for {place} in {self.pick(NUMBERS)}, {self.pick(NUMBERS)}:"
                self.lines.append(indent + (loop if kind < 0.9 else f"if {self.number()} > F(1, 3):"))
                self.lines.append(f"{indent}    kept.append({self.machine()})")
                self.block(f"{indent}    ", self.chance.randint(0, 2))

    def assertion(self, indent):
        self.count += 1
        mu = self.pick([self.machine(), "kept[-1]", "kept[len(kept) // 2]", "kept[1 % len(kept)]"])
        pi, gamma, m, judge = self.fill(POLICIES), self.fill(DISCOUNTS), self.pick("122"), f"judge({self.count}, "
        said = [
            *[f"{judge}V({mu}, {pi}, {gamma}, {m}))"] * 4,
            f"{judge}Vstar({mu}, {gamma}, {m}))",
            f"{judge}Q({mu}, {pi}, {gamma}, {m}, (), 1))",
            f"{judge}V(observed_reward({mu}), reading_observed_reward({pi}), {gamma}, {m}))",
            f'exists("a", A, lambda a: {judge}V({mu}, Policy.always(a), {gamma}, {m})))',
        ]
        if self.kind == "machines":
            gamma = self.pick(["1", "F(1, 2)", 'w.discount("g")', 'w.discount("g", ages=True)', 'w.real("g", 0, 1)'])
            m, other = self.pick(["1", "2", "2", 'w.horizon("m")']), self.wrapped("nu", self.is_visible)
            said = [f"{judge}V({other}, pi, {gamma}, {m}) - V(mu, pi, {gamma}, {m}))"]
        elif self.choices < 2 and self.chance.random() < 0.1:
            self.choices, name = 2, f"h{self.count}"
            how = self.some(["before=2", "checked_to=1", "observations=(0,)", "rewards=(0, F(1, 4))"])
            fresh = ".map(lambda s: [(s.action, s.observation, letter())])" if not indent and "rewards" in how else ""
            self.lines.append(f'{indent}letter = w.fresh("f{name}", "rewards")' if fresh else f"{indent}pass")
            self.lines.append(f'{indent}h, mu = w.history("{name}", actions=A{how}){fresh}, {mu}')
            said = [f"guard(P(mu, h) > 0, lambda: {judge}V(mu, {pi}, {gamma}, 2, h)))", f"{judge}P(mu, h))"]
        self.lines.append(f"{indent}yield {self.pick(said)}")


def plainly(code, scope, judge, samples):
    """Whether some formula fails, and whether the claim is ill formed. Each run starts from a new module."""
    fails = ill_formed = asserts = False
    for seed in range(samples):
        waiting, sampled = [{}], False
        for picks in waiting:
            exec(code, module := {**vars(plain), "__name__": plain.PROGRAM, "judge": judge})
            w = plain.World(scope, picks, seed)
            try:
                for holds in module["body"](w):
                    w.asserted = asserts = True
                    fails |= not holds
            except plain.Skipped:
                pass
            except plain.IllFormed:
                ill_formed = True
            for name, count in w.opened:
                waiting += [{**picks, name: index} for index in range(1, count)]
                picks = {**picks, name: 0}
            sampled |= w.sampled
        if fails or not sampled:
            break
    return fails, ill_formed or not asserts


def judges(values, chance, is_finite):
    """For each assertion, the values that it allows: all that were met, or for one assertion perhaps not."""
    allowed = {number: sorted(met) for number, met in values.items()}
    if allowed and chance.random() < 0.45:
        wrong = allowed[chance.choice(sorted(allowed))]
        wrong[chance.randrange(len(wrong))] += Fraction(1, 7)
    elif not is_finite and chance.random() < 0.7:
        allowed = {number: met for number, met in allowed.items() if len(met) <= 2}

    def judge(any_of, number, value):
        return any_of([value == x for x in allowed[number][:12]]) if number in allowed else value - value == 0

    return judge


LIBRARY = {name: getattr(verifier, name) for name in vars(plain) if name in verifier.__all__}
LIBRARY |= {"cache": functools.cache, "guard": lambda premise, conclusion: premise.implies(conclusion())}


def compare(seed):
    """(kind of program, what the plain evaluator finds, exactrl's verdict, whether they disagree, an account)."""
    writer, values = Writer(chance := random.Random(seed)), defaultdict(set)
    source = PREAMBLE + "".join(f"    {line}\n" for line in writer.lines)
    code, scope = compile(source, f"<program {seed}>", "exec"), writer.scope
    sys.modules.setdefault(plain.PROGRAM, type(sys)(plain.PROGRAM))  # where dataclasses look for it
    if writer.kind == "stateful":
        judge, fails, ill_formed = None, False, True
    else:
        plainly(code, scope, lambda number, value: values[number].add(value) or True, 3)
        judge = judges(values, chance, writer.kind == "finite")
        fails, ill_formed = plainly(code, scope, functools.partial(judge, any), 6)
    module = {**LIBRARY, "__name__": plain.PROGRAM, "judge": judge and functools.partial(judge, verifier.any_of)}
    exec(code, module)
    result = verifier.check(verifier.claim(scope=verifier.Scope(**scope))(module["body"]))
    if result.verdict == "refuted" and judge and not fails:
        fails, _ = plainly(code, scope, functools.partial(judge, any), 600)
    wrong = (fails or ill_formed) if result.verdict == "proved" else result.verdict == "refuted" and not fails
    found = "ill formed" if ill_formed else "false" if fails else "true"
    return writer.kind, found, result.verdict, wrong, "\n".join([f"seed {seed}: {result.reason}", *writer.lines])


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    counts = Counter()
    for seed in range(first, first + count):
        kind, found, verdict, wrong, account = compare(seed)
        counts[kind, found, verdict, "DISAGREE" * wrong] += 1
        if wrong or (found != "ill formed" and verdict not in ("proved", "refuted")):
            print("DISAGREE" if wrong else "OPEN", found, verdict, account, flush=True)
    for key, number in sorted(counts.items()):
        print("COUNT", number, *key, sep="\t")
