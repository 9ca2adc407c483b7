"""Discounted MDPs of any size: functions of their states and actions, and the operators of dynamic programming."""
