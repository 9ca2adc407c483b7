"""The errors that users are meant to read. Each message is one line that names the cause and, if any, the remedy."""


class InputError(ValueError):
    """Something given to exactrl cannot be used. The commands print the message and exit with 2."""


class IllFormed(InputError):
    """An environment, policy, discount or number breaks its definition."""


class TooLarge(InputError):
    """The job is past a stated limit of size or work."""


class GraphTooLarge(TooLarge):
    """The history graph is past one of its `Limits`, which the caller can raise."""
