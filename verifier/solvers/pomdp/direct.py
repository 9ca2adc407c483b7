"""With a discount near 1, backups converge slowly, and a small linear system is better solved at once."""

from scipy.sparse import csr_array, eye_array

from verifier.solvers.pomdp.fixed import Floats
from verifier.solvers.pomdp.interpolation import Spend
from verifier.solvers.pomdp.problem import Indices
from verifier.solvers.refinement import factorise

SLOW = 0.97
"""The discount above which that pays."""
DIRECT = 3_000
"""The most unknowns."""


def solve_directly(weights: Floats, places: tuple[Indices, Indices], paid: Floats, spend: Spend) -> Floats:
    """The x with x = paid + Px, where P has `weights` at `places`, and x is taken flat."""
    factors = factorise(eye_array(paid.size) - csr_array((weights, places), (paid.size, paid.size)))
    spend(500_000 + 50 * len(weights) + factors.nnz * (60 + factors.nnz / paid.size / 2))
    return factors.solve(paid.ravel()).reshape(paid.shape)
