"""Finding claims, checking them, and gathering the results."""
