from .core.discount import Discount as Discount
from .core.environment import Environment as Environment
