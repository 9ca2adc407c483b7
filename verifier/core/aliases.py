"""Names for the values that users choose: any that can be a key will do."""

from collections.abc import Hashable
from typing import TypeAlias

State: TypeAlias = Hashable
Action: TypeAlias = Hashable
Observation: TypeAlias = Hashable
Memory: TypeAlias = Hashable
"""What a policy keeps of the history."""
Horizon: TypeAlias = int | None
"""The number of rewards in a life, or None for no end."""
