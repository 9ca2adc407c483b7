"""Model files to environments, and back."""
