"""Files for TensorBoard's embedding projector."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from fastsem.formats.files import FilePath, writing
from fastsem.text.display import printable

CONFIGURATION = """embeddings {
  tensor_name: "vectors"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def export_projector(model: Any, folder: FilePath, limit: int | None = 10_000) -> None:
    """Write embeddings for `tensorboard --logdir folder`.

    The projector's web page also takes the two .tsv files as they are.

    Args:
        model: A `KeyedVectors`, or a model with one as `wv`.
        folder: Where to write. It is made if need be.
        limit: The number of vectors to write, from the first. None writes all.
    """
    vectors = getattr(model, "wv", model)
    # The projector skips blank lines, which would shift every later label.
    labels = [printable(key).strip() or repr(key) for key in vectors.index_to_key[:limit]]
    np.savetxt(numbers := io.StringIO(), vectors.vectors[:limit], "%.6g", "\t")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in (
        ("vectors.tsv", numbers.getvalue()),
        ("metadata.tsv", "".join(f"{label}\n" for label in labels)),
        ("projector_config.pbtxt", CONFIGURATION),
    ):
        with writing(Path(folder, name)) as file:
            file.write(text.encode())
