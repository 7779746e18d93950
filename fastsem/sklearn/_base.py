"""What fastsem's own transformers inherit."""

from sklearn.base import BaseEstimator as Estimator
from sklearn.base import ClassNamePrefixFeaturesOutMixin as Naming
from sklearn.base import TransformerMixin as Mixin

from fastsem.storage.saveload import SaveLoad


class Transformer(Naming, Mixin, Estimator, SaveLoad):  # type: ignore[misc]
    """Its columns are named after its class, and it has `save` and `load`."""
