"""True claims in the forms that users write them, with no `w.mdp`. Each takes a constant `c`, which is 1."""

from fractions import Fraction
from functools import partial

from verifier import (
    Mixture,
    P,
    Policy,
    Q,
    Qstar,
    Scope,
    V,
    Vstar,
    all_of,
    chance,
    claim,
    iid,
    maximum,
    mdp,
    minimum,
    posterior,
)

ACTIONS = (0, 1)
CLAIMS = {}


def user(*sizes, **scope):
    """Register the body once for each number of states, with the scope's other sizes."""

    def register(body):
        for n in sizes or [None]:
            sized = partial(body, n=n) if n else body
            CLAIMS[f"{body.__name__}{f'_{n}' if n else ''}"] = claim(scope=Scope(**scope))(
                lambda w, c=1, sized=sized: sized(w, Fraction(c))
            )
        return body

    return register


class ByHand:
    def __init__(self, w, n):
        self.w, self.S = w, range(n)
        self.P, self.R, self.gamma = w.kernel("P", self.S), w.function("R", 0, 1), w.real("gamma", 0, below=1)

    def q(self, v, s, a):
        return self.R(s, a) + self.gamma * sum(self.P(s, a)[t] * v(t) for t in self.S)

    def T(self, v, s, pi=None):
        qs = [self.q(v, s, a) for a in ACTIONS]
        return maximum(qs) if pi is None else sum(pi(s)[a] * qs[a] for a in ACTIONS)

    def fixed(self, name, pi=None):
        v = self.w.function(name)
        for s in self.S:
            self.w.assume(v(s) == self.T(v, s, pi))
        return v

    def greedy(self, v):
        pi = self.w.kernel("greedy", ACTIONS)
        for s in self.S:
            self.w.assume(self.T(v, s, pi) == self.T(v, s))
        return pi

    def norm(self, f):
        return maximum(abs(f(s)) for s in self.S)

    def environment(self, start=0, pays=None):
        pays = pays or (lambda s, a, t: self.R(s, a))
        table = {s: {a: [(self.P(s, a)[t], t, pays(s, a, t)) for t in self.S] for a in ACTIONS} for s in self.S}
        return mdp(table, start, shows_rewards=False)

    def policy(self, name="pi"):
        return Policy.stationary(self.w.kernel(name, ACTIONS), name=name)


@user(2, 3, 4)
def contraction(w, c, n):
    M, u, v = ByHand(w, n), w.function("u"), w.function("v")
    yield M.norm(lambda s: M.T(u, s) - M.T(v, s)) <= c * M.gamma * M.norm(lambda s: u(s) - v(s))


@user(4)
def monotone(w, c, n):
    M, u, v = ByHand(w, n), w.function("u"), w.function("v")
    w.assume(all_of(u(s) <= v(s) for s in M.S))
    yield all_of(M.T(u, s) + (1 - c) <= M.T(v, s) for s in M.S)


@user(2, 3, 4)
def fixed_optimal(w, c, n):
    M = ByHand(w, n)
    own, best = M.fixed("V", w.kernel("pi", ACTIONS)), M.fixed("W")
    for s in M.S:
        yield own(s) <= c * best(s)


@user(3)
def fixed_unique(w, c, n):
    M = ByHand(w, n)
    u, v = M.fixed("U"), M.fixed("V")
    yield u(0) == c * v(0)


@user(2, 4)
def fixed_range(w, c, n):
    M = ByHand(w, n)
    v = M.fixed("V")
    yield (v(0) >= 0) & (v(0) <= c / (1 - M.gamma))


@user(3)
def fixed_residual(w, c, n):
    M, v = ByHand(w, n), w.function("v")
    best = M.fixed("W")
    yield M.norm(lambda s: v(s) - best(s)) <= c * M.norm(lambda s: M.T(v, s) - v(s)) / (1 - M.gamma)


@user(2, 3)
def fixed_improvement(w, c, n):
    M = ByHand(w, n)
    old = M.fixed("V", w.kernel("rho", ACTIONS))
    new = M.fixed("W", M.greedy(old))
    yield all_of(c * new(s) >= old(s) for s in M.S)


@user(2, 3)
def fixed_singh_yee(w, c, n):
    M, v, epsilon = ByHand(w, n), w.function("v"), w.real("epsilon", 0)
    best = M.fixed("W")
    own = M.fixed("V", M.greedy(v))
    w.assume(all_of(abs(v(s) - best(s)) <= epsilon for s in M.S))
    yield best(0) - own(0) <= 2 * c * M.gamma * epsilon / (1 - M.gamma)


@user(3)
def fixed_superharmonic(w, c, n):
    M, v = ByHand(w, n), w.function("v")
    best = M.fixed("W")
    w.assume(all_of(v(s) >= M.T(v, s) for s in M.S))
    yield c * v(1) >= best(1)


@user(1, 2, 3, 4)
def endless_optimal(w, c, n):
    M = ByHand(w, n)
    mu = M.environment()
    yield V(mu, M.policy(), M.gamma, None) <= c * Vstar(mu, M.gamma, None)


@user(1, 3)
def endless_range(w, c, n):
    M = ByHand(w, n)
    yield Vstar(M.environment(), M.gamma, None) <= c / (1 - M.gamma)


@user(3)
def endless_shift(w, c, n):
    M, k = ByHand(w, n), w.real("k")
    shifted = M.environment(pays=lambda s, a, t: M.R(s, a) + k)
    yield Vstar(shifted, M.gamma, None) == Vstar(M.environment(), M.gamma, None) + c * k / (1 - M.gamma)


@user(2, 3)
def endless_shaping(w, c, n):
    M, phi = ByHand(w, n), w.function("phi")
    shaped, pi = M.environment(pays=lambda s, a, t: M.R(s, a) + c * M.gamma * phi(t) - phi(s)), M.policy()
    yield V(shaped, pi, M.gamma, None) == V(M.environment(), pi, M.gamma, None) - phi(0)
    yield Vstar(shaped, M.gamma, None) == Vstar(M.environment(), M.gamma, None) - phi(0)


@user(2)
def endless_bellman(w, c, n):
    M = ByHand(w, n)
    mu = M.environment()
    yield c * Vstar(mu, M.gamma, None) == maximum(Qstar(mu, M.gamma, None, [], a) for a in ACTIONS)


@user(2)
def endless_truncation(w, c, n):
    M = ByHand(w, n)
    mu, pi = M.environment(), M.policy()
    yield V(mu, pi, M.gamma, None) - V(mu, pi, M.gamma, 2) <= c * M.gamma**2 / (1 - M.gamma)


@user(2)
def endless_from_each_state(w, c, n):
    M = ByHand(w, n)
    pi = M.policy()
    values = [V(M.environment(s), pi, M.gamma, None) for s in M.S]
    yield c * values[0] == M.T(values.__getitem__, 0, w.kernel("pi", ACTIONS))


@user()
def endless_bandit(w, c):
    p, q, gamma = w.real("p", 0, 1), w.real("q", 0, 1), w.real("gamma", 0, below=1)
    yield Vstar(iid({0: {1: p, 0: 1 - p}, 1: {1: q, 0: 1 - q}}), gamma, None) == c * maximum(p, q) / (1 - gamma)


@user()
def endless_wait_or_cash(w, c):
    gamma = w.real("gamma", 0, below=1)
    mu = mdp({0: {"cash": [(1, 0, "1/2")], "wait": [(1, 1, 0)]}, 1: dict.fromkeys(["cash", "wait"], ((1, 1, 1),))}, 0)
    yield Vstar(mu, gamma, None) == c * maximum("1/2", gamma) / (1 - gamma)


def two(w, **options):
    mu, nu, p = w.environment("mu", **options), w.environment("nu", **options), w.real("p", above=0, below=1)
    return mu, nu, p, Mixture({mu: p, nu: 1 - p})


@user(rewards=2, observations=1)
def mixture_convex(w, c):
    (mu, nu, p, xi), gamma, m = two(w), w.real("gamma", 0, 1), w.horizon()
    yield Vstar(xi, gamma, m) <= c * (p * Vstar(mu, gamma, m) + (1 - p) * Vstar(nu, gamma, m))


@user()
def mixture_convex_wide(w, c):
    (mu, nu, p, xi), m = two(w), w.horizon()
    yield Vstar(xi, 1, m) <= c * (p * Vstar(mu, 1, m) + (1 - p) * Vstar(nu, 1, m))


@user(rewards=2)
def mixture_dominates(w, c):
    (mu, _, p, xi), gamma, m = two(w), w.real("gamma", 0, 1), w.horizon()
    yield c * Vstar(xi, gamma, m) >= p * Vstar(mu, gamma, m)


@user(rewards=2)
def mixture_optimal(w, c):
    (_, _, _, xi), gamma, m, pi = two(w), w.real("gamma", 0, 1), w.horizon(), w.policy("pi")
    yield V(xi, pi, gamma, m) <= c * Vstar(xi, gamma, m)


@user(rewards=2, observations=1)
def mixture_range(w, c):
    (_, _, _, xi), m = two(w), w.horizon()
    yield Vstar(xi, 1, m) <= c * m


@user()
def mixture_of_bandits(w, c):
    p, q = w.real("p", 0, 1), w.real("q", 0, 1)
    good, bad = {1: p, 0: 1 - p}, {1: q, 0: 1 - q}
    xi = Mixture({iid({0: good, 1: bad}): "1/2", iid({0: bad, 1: good}): "1/2"})
    yield (c * Vstar(xi, 1, 3) >= 3 * (p + q) / 2) & (Vstar(xi, 1, 3) <= 3 * maximum(p, q))


@user()
def sum_bounds_value(w, c):
    mu, pi, gamma, m = w.environment("mu"), w.policy("pi"), w.real("gamma", 0, 1), w.horizon()
    yield V(mu, pi, gamma, m) <= c * sum(gamma**t for t in range(m))


@user()
def sum_bounds_optimum(w, c):
    mu, gamma, m = w.environment("mu", semimeasure=True), w.real("gamma", 0, 1), w.horizon()
    yield Vstar(mu, gamma, m) <= c * sum(gamma**t for t in range(m))


@user()
def sum_in_closed_form(w, c):
    mu, pi, gamma, m = w.environment("mu"), w.policy("pi"), w.real("gamma", 0, below=1), w.horizon()
    yield V(mu, pi, gamma, m) <= c * (1 - gamma**m) / (1 - gamma)


@user()
def sum_bounds_gap(w, c):
    mu, pi, gamma, m = w.environment("mu"), w.policy("pi"), w.real("gamma", 0, 1), w.horizon()
    yield abs(Vstar(mu, gamma, m) - V(mu, pi, gamma, m)) <= c * sum(gamma**t for t in range(m))


@user()
def sum_bounds_tail(w, c):
    mu, pi, gamma, m = w.environment("mu"), w.policy("pi"), w.real("gamma", 0, 1), w.horizon()
    yield V(mu, pi, gamma, m) - V(mu, pi, gamma, 1) <= c * sum(gamma**t for t in range(1, m))


@user(rewards=2)
def sum_bounds_later_value(w, c):
    mu, pi, gamma, m = w.environment("mu"), w.policy("pi"), w.real("gamma", 0, 1), w.horizon()
    h, a = w.history(before=m), w.action()
    yield Q(mu, pi, gamma, m, h, a) <= c * sum(gamma**t for t in range(m - len(h)))


@user(rewards=2)
def sum_bounds_two_environments(w, c):
    (mu, _, p, xi), pi, gamma, m = two(w), w.policy("pi"), w.real("gamma", 0, 1), w.horizon()
    yield abs(V(xi, pi, gamma, m) - V(mu, pi, gamma, m)) <= c * (1 - p) * sum(gamma**t for t in range(m))


def seen(w):
    (mu, nu, p, xi), h = two(w), w.history()
    w.assume(P(xi, h) > 0)
    return mu, nu, p, xi, h


@user(rewards=2, horizon=2)
def posterior_is_a_distribution(w, c):
    mu, nu, _, xi, h = seen(w)
    yield posterior(xi, mu, h) + posterior(xi, nu, h) == 1
    yield (posterior(xi, mu, h) >= 0) & (posterior(xi, mu, h) <= c)


@user(rewards=2, horizon=2)
def posterior_predicts(w, c):
    (mu, nu, _, xi, h), a, o = seen(w), w.action(), w.observation()
    yield c * chance(xi, h, a, o) == sum(posterior(xi, x, h) * chance(x, h, a, o) for x in (mu, nu))


@user(rewards=2, horizon=2)
def posterior_lies_between(w, c):
    (mu, nu, _, xi, h), a, o = seen(w), w.action(), w.observation()
    ends = [chance(x, h, a, o) for x in (mu, nu)]
    yield (minimum(ends) <= chance(xi, h, a, o)) & (chance(xi, h, a, o) <= c * maximum(ends))


@user(rewards=2, horizon=2)
def posterior_follows_likelihood(w, c):
    mu, nu, p, xi, h = seen(w)
    yield (P(mu, h) >= P(nu, h)).implies(c * posterior(xi, mu, h) >= p)


@user(rewards=2, observations=1, horizon=2)
def posterior_martingale(w, c):
    (mu, _, _, xi, h), a = seen(w), w.action()
    later = [(h.then(a, 0, r), chance(xi, h, a, 0, r)) for r in w.rewards]
    w.assume(all_of(P(xi, k) > 0 for k, _ in later))
    yield sum(p * posterior(xi, mu, k) for k, p in later) == c * posterior(xi, mu, h)


@user(rewards=2, observations=1, history=1)
def posterior_weighs_values(w, c):
    (mu, nu, _, xi, h), pi, m = seen(w), w.policy("pi"), w.horizon()
    yield c * V(xi, pi, 1, m, h) == sum(posterior(xi, x, h) * V(x, pi, 1, m, h) for x in (mu, nu))


@user(rewards=2, observations=1, history=1)
def posterior_bounds_optimum(w, c):
    (mu, nu, _, xi, h), m = seen(w), w.horizon()
    yield Vstar(xi, 1, m, h) <= c * sum(posterior(xi, x, h) * Vstar(x, 1, m, h) for x in (mu, nu))


@user(rewards=2, observations=1, history=2)
def posterior_value_range(w, c):
    (_, _, _, xi, h), pi, m = seen(w), w.policy("pi"), w.horizon()
    yield V(xi, pi, 1, m, h) <= c * m
