"""The verb `fit`."""

from typing import Any

from labelings.cli.models import Architecture
from labelings.cli.options import Json, Positive, SeedOption, TimeLimit, Workers, show, verb
from labelings.cli.source import Source
from labelings.errors import InputError, PrecisionError, warn

_ROWS_SHOWN = 20


@verb
def fit(
    source: Source,
    architecture: Architecture,
    positive: Positive = None,
    time_limit: TimeLimit = 60,
    seed: SeedOption = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Find the weights with the fewest errors on the labels, and prove that none do better."""
    if architecture.kind != "points":
        raise InputError("fit needs points with a column of labels.")
    loaded = architecture.load(source)
    labels, is_network = loaded.labels(positive), architecture.hidden is not None
    found = loaded.model.best_fit(
        labels, time_limit=time_limit, rng=seed, workers=workers, progress=True
    )
    wrong = (found.labels != labels).nonzero()[0].tolist()
    facts = {"errors": found.errors, "lower_bound": found.lower_bound, "wrong_rows": wrong}
    facts["proved"] = found.errors == found.lower_bound
    lines = [*loaded.lines, str(found)]
    if wrong:
        more = ", ..." if len(wrong) > _ROWS_SHOWN else ""
        lines.append(f"Wrong rows, from 0: {', '.join(map(str, wrong[:_ROWS_SHOWN]))}{more}")
    layers = [{"weights": weights, "bias": bias} for weights, bias in _layers(found, is_network)]
    if is_network:
        facts["layers"] = layers
        lines.append("Add --json for the weights of each layer.")
    else:
        facts |= layers[0]
        names = [*loaded.facts["columns"], "(bias)"]
        terms = zip(names, [*facts["weights"], facts["bias"]], strict=True)
        lines += ["The label is 1 where the weighted sum is 0 or more:"]
        lines += [f"  {weight!s:>24}  {name}" for name, weight in terms]
    show(as_json, {**loaded.facts, **facts}, lines)


def _layers(found: Any, is_network: bool) -> Any:
    """Pairs of weights and biases: floats, or the text of fractions where floats will not do."""
    import numpy as np

    try:
        return found.layers if is_network else [(found.weights.tolist(), found.bias)]
    except PrecisionError:
        warn("No floats are sure to give this fit, so its weights are exact fractions.")
    exact = found.exact_weights() if is_network else [found.exact_weights()]
    return [[np.array(part, object).astype(str).tolist() for part in layer] for layer in exact]
