"""The verb `separation`."""

from typing import Any

from labelings.cli.models import Architecture
from labelings.cli.options import Json, Positive, show, verb
from labelings.cli.source import Source
from labelings.errors import InputError, PrecisionError, warn


@verb
def separation(
    source: Source, architecture: Architecture, positive: Positive = None, as_json: Json = False
) -> None:
    """Name the rows and columns that make a logistic regression diverge."""
    if architecture.kind != "points" or architecture.hidden is not None:
        raise InputError("separation needs points with a column of labels, and no --hidden.")
    loaded = architecture.load(source)
    found = loaded.model.separation(loaded.labels(positive), progress=True)
    columns = [loaded.facts["columns"][j] for j in found.columns]
    facts = {"kind": found.kind, "separated_rows": found.rows.tolist()}
    facts |= {"diverging_columns": columns, **_weights(found)}
    lines = [*loaded.lines, str(found)]
    if columns:
        lines.append(f"Columns left undetermined: {', '.join(columns)}")
    show(as_json, {**loaded.facts, **facts}, lines)


def _weights(found: Any) -> dict[str, Any]:
    """Floats, or the text of fractions where floats will not do."""
    try:
        return {"weights": found.weights.tolist(), "bias": found.bias}
    except PrecisionError:
        warn("No floats are sure to separate these rows, so the weights are exact fractions.")
    weights, bias = found.exact_weights()
    return {"weights": list(map(str, weights)), "bias": str(bias)}
