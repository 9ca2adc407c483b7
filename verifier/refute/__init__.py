"""From a statement to a witness."""
