"""Makes `import fasttext` give `fastsem.fasttext`.

A folder goes first on `sys.path`, which `multiprocessing` hands to its children. It has the module,
and metadata under the names by which programs check that fastText is installed.
"""

import os
import sys

_SHIM = os.path.join(os.path.dirname(__file__), "fasttext_shim")


def patch_fasttext() -> None:
    """Make code that imports fasttext get fastsem from now on. Call it before importing such code.

    The patch lasts for the process, and `multiprocessing` hands it to children.
    """
    if _SHIM not in sys.path:
        sys.path.insert(0, _SHIM)
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == "fasttext"]:
            del sys.modules[name]
