"""Questions about a whole finite-state model: its value, dominance and reward independence."""
