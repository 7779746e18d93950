"""Saved files must not depend on where things are defined."""

import dataclasses
import pkgutil

import fastsem.sklearn  # noqa: F401
from fastsem.storage import names
from fastsem.storage.saveload import SaveLoad
from fastsem.storage.stored_names import PLACES
from fastsem.training import run, supervised


def test_each_stored_name_leads_to_what_is_stored_under_it():
    found = {name: names.qualified_name(pkgutil.resolve_name(PLACES[name])) for name in PLACES}
    assert [name for name in found if found[name] != name] == []


def test_whatever_can_be_stored_is_in_the_table():
    own = [kind for kind in names._family(SaveLoad) if kind.__module__.startswith("fastsem.")]
    leaves = [kind for kind in own if not set(kind.__subclasses__()) & set(own)]
    stored = {*map(names.qualified_name, leaves), *names._HARMLESS}
    assert {name for name in stored if name.startswith("fastsem.")} <= PLACES.keys()


def test_the_fields_that_checkpoints_hold_keep_their_names():
    shared = "epoch content shard_bytes"
    for kind, stored in {
        run.GloVeRun: f"{shared} epochs alpha seeds cells",
        run.Run: f"{shared} schedule sums_loss fingerprint trained tokens batches position seed "
        "tally shard_positions",
        supervised.ClassifierRun: f"{shared} epochs alpha seed patience position predictions loss "
        "best_epoch best_score",
        run.Schedule: "start_rate end_rate epochs epoch_size counts_sentences head_start",
        run.Tally: "sentences tokens trained predictions decisions loss has_context expected",
    }.items():
        assert set(stored.split()) <= {field.name for field in dataclasses.fields(kind)}
