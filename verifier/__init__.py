"""exactrl: prove or refute claims of general reinforcement learning in exact arithmetic.

The public names are listed in `__init__.pyi`, and each is imported when first used, so that commands start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
