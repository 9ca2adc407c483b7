"""Claims, formulas, generic objects, the provers, search and the runner."""
