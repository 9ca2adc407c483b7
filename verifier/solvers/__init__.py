"""Linear systems and Bellman's equation, solved exactly."""
