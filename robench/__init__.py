"""The benchmark for the robustness of recommender systems against fake users.

``__init__.pyi`` lists all that a user or a plugin needs. Names load on first use, so that ``robench list`` is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
