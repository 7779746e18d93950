"""Pictures of vectors. They need `fastsem[plot]`, and return matplotlib's axes."""

from fastsem.plot.pictures import analogies, loss, neighbourhoods, words
from fastsem.plot.projector import export_projector

__all__ = ["analogies", "export_projector", "loss", "neighbourhoods", "words"]
