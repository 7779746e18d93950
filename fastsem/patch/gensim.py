"""Where the classes that stand in for gensim's say they are from, under the patch.

Pickles made there name this module, so it finds the classes in any process.
"""

from fastsem.storage.names import stand_ins
from fastsem.storage.saveload import SaveLoad


def __getattr__(name: str) -> type:
    for kind in stand_ins(SaveLoad):
        if kind.__name__ == name:
            return kind  # type: ignore[no-any-return]
    raise AttributeError(f"no class of fastsem's stands in for gensim's {name}")
