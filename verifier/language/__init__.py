"""What users write: claims, draws, terms and formulas."""
