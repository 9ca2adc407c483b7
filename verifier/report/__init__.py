"""Results as LaTeX, JSON, JUnit and terminal text."""
