"""Hooks into training, under gensim's name for this module."""

from fastsem.training.callbacks import CallbackAny2Vec, Checkpoint, CheckpointError, StopTraining

__all__ = ["CallbackAny2Vec", "Checkpoint", "CheckpointError", "StopTraining"]
