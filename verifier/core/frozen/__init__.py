"""Machines are values. The user's functions in one are frozen when it is made, and must be functions."""

from verifier.core.frozen.callbacks import follow_states as follow_states
from verifier.core.frozen.callbacks import follow_with as follow_with
from verifier.core.frozen.callbacks import freeze as freeze
from verifier.core.frozen.callbacks import freeze_for_all as freeze_for_all
from verifier.core.frozen.callbacks import freeze_together as freeze_together
