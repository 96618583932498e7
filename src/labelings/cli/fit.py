"""The verbs `fit` and `separation`, which find weights for the labels."""

from typing import Annotated, Any

from typer import Option

from labelings.cli.models import Architecture, Loaded, NoBias, Signs
from labelings.cli.options import Json, Plot, Positive, SeedOption, TimeLimit, Workers, verb
from labelings.cli.output import Facts, listed, plotting, show
from labelings.cli.source import Source
from labelings.errors import InputError, PrecisionError, warn


@verb
def fit(
    source: Source,
    architecture: Architecture,
    positive: Positive = None,
    max_features: Annotated[
        int | None, Option(min=0, metavar="K", help="Use at most K columns: the best K of all.")
    ] = None,
    time_limit: TimeLimit = 60,
    plot: Plot = None,
    seed: SeedOption = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Find the weights with the fewest errors on the labels, and prove that none do better."""
    from labelings import plots

    is_network = architecture.hidden is not None
    if architecture.kind != "points":
        raise InputError("fit needs points with a column of labels.")
    if is_network and max_features is not None:
        raise InputError("--max-features is for one neuron. Leave out --hidden.")
    with plotting(plot, source) as draw:
        loaded = architecture.load(source)
        labels, few = loaded.labels(positive), {} if is_network else {"max_features": max_features}
        if as_json or plot or not is_network:  # the weights will be needed, within the same limit
            time_limit = max(time_limit - loaded.core.weights_work, time_limit / 4)
        found = loaded.model.best_fit(
            labels, **few, time_limit=time_limit, rng=seed, workers=workers, progress=True
        )
        classes = loaded.classes(labels)
        draw(plots.best_fit, found, labels, columns=loaded.titles, classes=classes)
    wrong = (found.labels != labels).nonzero()[0].tolist()
    facts = fit_facts(found, wrong, is_network) if as_json else {}
    facts["max_features"] = max_features
    lines = [*loaded.lines]
    lines += [str(found), f"Wrong rows, from 0: {listed(wrong, 20)}"] if wrong else [str(found)]
    if is_network:
        lines.append("Add --json for the weights of each layer.")
    else:
        lines += score_card(found, loaded, classes[1])
    lines += [f"Wrote {plot}."] if plot else []
    show(as_json, {**loaded.facts, **facts, "plot": plot}, lines)


@verb
def separation(
    source: Source,
    no_bias: NoBias = False,
    signs: Signs = None,
    positive: Positive = None,
    as_json: Json = False,
) -> None:
    """Name the rows and columns that make a logistic regression diverge."""
    loaded = Architecture(no_bias=no_bias, signs=signs).load(source)
    found = loaded.model.separation(loaded.labels(positive), progress=True)
    names = loaded.facts["columns"]
    columns = [names[j] for j in found.columns]
    facts = {"kind": found.kind, "separated_rows": found.rows.tolist()}
    facts |= {"diverging_columns": columns, **_layers(found)[0]}
    lines = [*loaded.lines, str(found)]
    if columns:
        lines.append(f"Columns left undetermined: {', '.join(columns)}")
    if found.kind == "quasi-complete":
        if levels := [names[j] for j in _used_only_by_separated(loaded.table.X, found)]:
            lines.append(f"Columns that are 0 on all other rows: {', '.join(levels)}")
        elif not columns:
            lines.append("The columns involved are mixes of others. Add --json for the weights.")
    show(as_json, {**loaded.facts, **facts}, lines)


def _used_only_by_separated(X: Any, found: Any) -> list[int]:
    """The columns that only separated rows use, and that `found.columns` leaves out.

    With a bias, no one-hot level has a determined weight, yet one of them is the usual cause.
    """
    is_used = X != 0
    within = is_used[found.rows].sum(axis=0)
    confined = ((within > 0) & (within == is_used.sum(axis=0))).nonzero()[0]
    return [j for j in confined if j not in found.columns]


def fit_facts(found: Any, wrong: list[int], is_network: bool = False) -> Facts:
    facts = {"errors": found.errors, "lower_bound": found.lower_bound, "wrong_rows": wrong}
    facts |= {"proved": found.errors == found.lower_bound, "timed_out": found.timed_out}
    layers = _layers(found, is_network)
    if is_network:
        return {**facts, "layers": layers}
    weights, bias = found.exact_weights()
    *points, bias = (int(x) if x.denominator == 1 else str(x) for x in [*weights, bias])
    return {**facts, **layers[0], "exact_weights": points, "exact_bias": bias}


def score_card(found: Any, loaded: Loaded, positive: str) -> list[str]:
    """A neuron's exact weights, as points to add up."""
    from labelings.plots.text import printable
    from labelings.results import plural

    weights, bias = found.exact_weights()
    terms = [(str(w), name) for w, name in zip(weights, loaded.titles, strict=True) if w]
    if not terms:
        which = "no" if bias < 0 else "every"
        return [f"The fit uses no feature, and predicts {positive} for {which} row."]
    width = max(len(points) for points, _ in terms)
    lines = [f"Score card: predict {positive} where the total is {-bias} or more."]
    lines += [f"  {points:>{width}} × {printable(name)}" for points, name in terms]
    unused = len(weights) - len(terms)
    return lines + [f"  and no points for {plural(unused, 'other feature')}"] * (unused > 0)


def _layers(found: Any, is_network: bool = False) -> list[Facts]:
    """The weights and biases: floats, or the text of fractions where floats will not do."""
    import numpy as np

    try:
        layers = found.layers if is_network else [(found.weights, found.bias)]
    except PrecisionError:
        warn("No floats are sure to give this answer, so its weights are exact fractions.")
        exact = found.exact_weights() if is_network else [found.exact_weights()]
        layers = [[np.array(part, object).astype(str) for part in layer] for layer in exact]
    return [{"weights": weights, "bias": bias} for weights, bias in layers]
