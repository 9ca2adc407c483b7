"""Running a user's Python, to turn a claim into data."""
