"""Bounds on a POMDP's optimal value. Floats search for them, and `check` then works them out in integers."""
