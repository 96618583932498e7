"""The options that turn a table into a model."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from labelings.cli.options import Positive
from labelings.cli.output import Facts, listed
from labelings.cli.source import Source
from labelings.errors import InputError

if TYPE_CHECKING:
    from labelings.files import Table
    from labelings.models.core import Core

NoBias = Annotated[bool, Option("--no-bias", help="The neuron has no bias.")]
Signs = Annotated[
    list[str] | None,
    Option(
        metavar="A=+,B=-",
        help="Weights that must be 0 or more (+ or 1), or 0 or less (- or -1): by name, or as a "
        "list with 0 for a free one. A lone + or - is for all.",
    ),
]
MaxErrors = Annotated[
    int | None,
    Option(min=0, metavar="K", help="How many known labels may be wrong.  [default: 0]"),
]
_SIGNS = {"+": 1, "+1": 1, "1": 1, "-": -1, "-1": -1, "0": 0}


@dataclass(frozen=True)
class Loaded:
    """A model, with a description for people and one for programs."""

    model: Any
    table: "Table"
    lines: list[str]
    facts: Facts

    @property
    def core(self) -> "Core":
        from labelings.models.model import core_of

        return core_of(self.model)

    @property
    def is_linear(self) -> bool:
        """Whether it is one neuron or hyperplanes, with known labels or without."""
        return self.facts["input"] != "class" and self.facts["hidden"] is None

    @property
    def titles(self) -> list[str]:
        """The columns' names, as they can stand in a formula."""
        return [_title(name) for name in self.facts["columns"]]

    def labels_if_any(self, positive: list[str] | None) -> Any:
        """The label column as the file has it, or None, for a verb that can do without."""
        y = self.table.y if self.facts["input"] == "points" else None
        if y is None and positive:
            raise InputError("--positive needs points with a --label column.")
        return y

    @property
    def _y(self) -> Any:
        if self.table.y is None:
            raise InputError("Name the column of labels with --label.")
        return self.table.y

    def labelled_rows(self) -> Any:
        """A mask of the rows whose labels are not missing."""
        import numpy as np

        from labelings.checks import is_missing

        return np.array([not is_missing(label) for label in self._y.tolist()])

    def labels(self, positive: list[str] | None, rows: Any = slice(None)) -> Any:
        """The label column as bools. `positive` may list labels with commas, as well as repeat."""
        from labelings.checks import binary_labels

        y = self._y[rows]
        if not positive:
            return binary_labels(y, len(y))
        found = set(y.tolist())
        values: list[Any] = [
            part for text in positive for part in ([text] if text in found else text.split(","))
        ]
        if y.dtype.kind in "iuf":
            values = [next((v for v in found if _is_number(text, v)), text) for text in values]
        return binary_labels(y, len(y), values)

    def classes(self, labels: Any, rows: Any = slice(None)) -> list[str]:
        """Names for the labels 0 and 1, in the file's own words."""
        from labelings.plots.text import printable

        y, names = self._y[rows], []
        for label in (False, True):
            values = list(dict.fromkeys(y[labels == label].tolist()))
            text = " or ".join(f"{x:g}" if isinstance(x, float) else str(x) for x in values[:3])
            is_plain = len(values) == 1 and y.dtype.kind in "UO"
            named = text if is_plain else f"{_title(str(self.table.label))} = {text}"
            names.append(named if len(values) == 1 or (label and 0 < len(values) <= 3) else "")
        usual = "the rest", "label 1"
        return [printable(name or other, 60) for name, other in zip(names, usual, strict=True)]


@dataclass(frozen=True)
class Architecture:
    kind: Annotated[
        str,
        Option(
            "--input",
            metavar="points|class|hyperplanes",
            help="What a row is: a point, a hypothesis's 0/1 labels, or a hyperplane's normal, "
            "for which --label names a column of offsets.",
        ),
    ] = "points"
    hidden: Annotated[
        str | None, Option(metavar="3,2", help="The widths of the hidden layers of a network.")
    ] = None
    no_bias: NoBias = False
    signs: Signs = None

    def load(self, source: Source, **reading: Any) -> Loaded:
        from labelings.checks import one_of
        from labelings.files.reading.table import layout_of
        from labelings.results import plural

        one_of("--input", self.kind, ("points", "class", "hyperplanes"))
        if self.kind != "points" and (self.hidden is not None or self.no_bias):
            raise InputError("--hidden and --no-bias need --input points.")
        if self.hidden is not None and self.no_bias:
            raise InputError("--no-bias is for one neuron: in a network every neuron has a bias.")
        if self.signs and (self.kind != "points" or self.hidden is not None):
            raise InputError("--signs is for one neuron. Leave out --hidden and --input.")
        widths, table = self._widths(), source.read(**reading)
        header, top, has_hyperplanes = layout_of(table)
        if has_hyperplanes and self.kind != "hyperplanes":
            raise InputError("The file holds hyperplanes. Give --input hyperplanes.")
        names = [str(name) for name in table.columns]
        signs = _parsed_signs(self.signs, names) if self.signs else None
        model, description = self._build(table, widths, signs)
        role = {"points": "Features", "class": "Examples", "hyperplanes": "Coordinates"}[self.kind]
        lines = [description, f"{role}: {listed(names)}"]
        for sign, way in ((1, "more"), (-1, "less")):
            if signed := [names[j] for j, own in enumerate(signs or []) if own == sign]:
                lines.append(f"Weights of 0 or {way}: {listed(signed)}")
        first = f"; {top} is {'names' if header else 'data'}" if top else ""
        lines.append(f"Read {plural(len(table.X), 'row')}{first}.")
        facts = {"input": self.kind, "rows": len(table.X), "columns": names, "label": table.label}
        has_bias = not self.no_bias if self.kind == "points" else None
        facts |= {"hidden": widths, "has_bias": has_bias, "signs": signs}
        return Loaded(model, table, lines, facts)

    def _widths(self) -> list[int] | None:
        if self.hidden is None:
            return None
        try:
            return [int(part) for part in self.hidden.strip("[]").replace(",", " ").split()]
        except ValueError:
            raise InputError(f"--hidden takes widths such as 3,2, not {self.hidden!r}.") from None

    def _build(self, table: "Table", widths: list[int] | None, signs: Any) -> tuple[Any, str]:
        import labelings as lb
        from labelings.files.reading.features import as_numbers
        from labelings.results import plural

        n, d = table.X.shape
        if self.kind == "class":
            hypotheses = plural(n, "hypothesis", "hypotheses")
            return lb.FiniteClass(table.X), f"A class of {hypotheses} on {plural(d, 'example')}"
        if self.kind == "hyperplanes":
            offsets = (
                "through the origin" if table.y is None else f"with offsets in {table.label!r}"
            )
            y = table.y
            if y is not None and y.dtype.kind == "U":  # a label such as 1/3 was kept as text
                y = as_numbers(str(table.label), y)
            planes = lb.Arrangement(table.X, y)
            return planes, f"{plural(n, 'hyperplane')} in dimension {d}, {offsets}"
        rows = plural(n, "row")
        if widths is not None:
            shape = "-".join(map(str, [d, *widths, 1]))
            return lb.Network(table.X, hidden=widths), f"A {shape} network on {rows}"
        neuron = lb.Neuron(table.X, bias=not self.no_bias, signs=signs)
        bias = "without" if self.no_bias else "with"
        signed = sum(map(abs, signs or []))
        fixed = f" and with {plural(signed, 'fixed sign')}" if signed else ""
        return neuron, f"A neuron {bias} bias{fixed}, on {rows} (rank {neuron.rank})"


@dataclass(frozen=True)
class KnownLabels:
    given: Annotated[
        bool,
        Option(
            "--given",
            help="Keep the labelings that agree with --label. A missing label is unknown.",
        ),
    ] = False
    max_errors: MaxErrors = None
    positive: Positive = None

    def load(self, architecture: Architecture, source: Source) -> Loaded:
        from labelings.results import plural

        if not self.given:
            if self.max_errors is not None or self.positive:
                raise InputError("--max-errors and --positive need --given.")
            return architecture.load(source)
        if architecture.kind != "points":
            raise InputError("Known labels need points with a column of labels.")
        loaded = architecture.load(source, partly_labelled=True)
        rows, most = loaded.labelled_rows(), self.max_errors or 0
        labels = loaded.labels(self.positive, rows)
        model = loaded.model.given(labels, rows=rows, max_errors=most)
        line = f"Given the labels of {plural(len(labels), 'row')}, of which {most:,} may be wrong"
        facts = {**loaded.facts, "known_rows": len(labels), "max_errors": most}
        return replace(loaded, model=model, lines=[*loaded.lines, line], facts=facts)


def _title(name: str) -> str:
    return f"column {name}" if name.isdigit() else name


def _parsed_signs(texts: list[str], names: list[str]) -> list[int]:
    """A sign for each feature. An option that is one whole name and its sign may hold commas."""
    from labelings.models.inputs import checked_signs

    pairs = []
    for text in texts:
        name, _, sign = text.rpartition("=")
        for item in [text] if name in names and sign in _SIGNS else text.split(","):
            name, _, sign = map(str.strip, item.rpartition("="))
            if sign not in _SIGNS:
                raise InputError(
                    f"--signs has {sign!r} in place of a sign. Give +, - or 0, as in a=+,b=-."
                )
            pairs.append((name, _SIGNS[sign]))
    if all(name for name, _ in pairs):
        if twice := [name for name, sign in pairs if dict(pairs)[name] != sign]:
            raise InputError(f"--signs gives {twice[0]!r} two different signs. Keep one.")
        return checked_signs(dict(pairs), len(names), names).tolist()
    if texts in (["+"], ["-"]):
        pairs *= len(names)
    if len(pairs) != len(names) or any(name for name, _ in pairs):
        raise InputError(
            "--signs must name each column that it signs, as in a=+,b=-, or else list a sign for "
            f"each of the {len(names):,} features: {listed(names)}."
        )
    return [sign for _, sign in pairs]


def _is_number(text: str, number: float) -> bool:
    try:
        return float(text) == number
    except ValueError:
        return False
