"""`fastsem.train` beside gensim's default skip-gram: the same quality, not the same algorithm.

The ratios are to "fastsem", which is `quick`. "gensim-alike" is gensim's skip-gram with the epochs,
rates and subsampling that `quick` chose, which shows what settings alone would give.
"""

import json
from functools import partial

from measure import Case, Result, measure


def run(program: str, case: Case) -> Result:
    arguments, chosen = case.arguments(program), case.scratch / "quick.json"
    if program.startswith("gensim"):
        from gensim.models import Word2Vec

        recipe = json.loads(chosen.read_text("utf-8")) if program == "gensim-alike" else {}
        alike = {
            name: recipe[name]
            for name in recipe.keys() & {"epochs", "alpha", "min_alpha", "sample"}
        }
        train = partial(Word2Vec, sg=1, **alike)
    else:
        import fastsem

        train = partial(fastsem.train, effort=program if program in ("good", "best") else "quick")
    model, result = measure(lambda: train(**arguments))
    if program == "fastsem":
        chosen.write_text(json.dumps(model.recipe), "utf-8")
    import quality

    result.quality = quality.scores(model.wv, case.options.corpus, case.options.test_sets)
    return result
