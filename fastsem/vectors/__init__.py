"""The parts of KeyedVectors, each a layer on the one before: table, queries, then the rest."""
