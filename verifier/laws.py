"""The public names of `verifier.constructions.laws`, and the terms for claims about laws and agents."""

from verifier.constructions.laws import *  # noqa: F403
from verifier.proof.agents import chance_by as chance_by
from verifier.proof.agents import errors as errors
from verifier.proof.agents import errors_bounded as errors_bounded
from verifier.proof.agents import errors_end as errors_end
from verifier.proof.agents import expected_errors as expected_errors
from verifier.proof.agents import gap as gap
from verifier.proof.agents import mean_time as mean_time
from verifier.proof.agents import worst_errors as worst_errors
from verifier.proof.repeats import dominates_repeating as dominates_repeating
