"""The options that turn a table into a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from labelings.cli.source import Source
from labelings.errors import InputError

if TYPE_CHECKING:
    from labelings.files import Table
    from labelings.models.core import Core

NoBias = Annotated[bool, Option("--no-bias", help="The neuron has no bias.")]
_NAMES_SHOWN = 12


@dataclass(frozen=True)
class Loaded:
    """A model, with a description for people and one for programs."""

    model: Any
    table: "Table"
    lines: list[str]
    facts: dict[str, Any]

    @property
    def core(self) -> "Core":
        from labelings.models.model import core_of

        return core_of(self.model)

    @property
    def has_chambers(self) -> bool:
        """Whether it is one neuron or hyperplanes, with known labels or without."""
        return self.facts["input"] != "class" and self.facts["hidden"] is None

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

    def load(self, source: Source, *, partly_labelled: bool = False) -> Loaded:
        from labelings.checks import one_of
        from labelings.files.reading.table import layout_of
        from labelings.results import plural

        one_of("--input", self.kind, ("points", "class", "hyperplanes"))
        if self.kind != "points" and (self.hidden is not None or self.no_bias):
            raise InputError("--hidden and --no-bias need --input points.")
        if self.hidden is not None and self.no_bias:
            raise InputError("--no-bias is for one neuron: in a network every neuron has a bias.")
        widths, table = self._widths(), source.read(partly_labelled=partly_labelled)
        header, top, has_hyperplanes = layout_of(table)
        if has_hyperplanes and self.kind != "hyperplanes":
            raise InputError("The file holds hyperplanes. Give --input hyperplanes.")
        model, description = self._build(table, widths)
        names = [str(name) for name in table.columns]
        more = f", and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        role = {"points": "Features", "class": "Examples", "hyperplanes": "Coordinates"}[self.kind]
        lines = [description, f"{role}: {', '.join(names[:_NAMES_SHOWN])}{more}"]
        first = f"; {top} is {'names' if header else 'data'}" if top else ""
        lines.append(f"Read {plural(len(table.X), 'row')}{first}.")
        facts = {"input": self.kind, "rows": len(table.X), "columns": names, "label": table.label}
        has_bias = not self.no_bias if self.kind == "points" else None
        return Loaded(model, table, lines, {**facts, "hidden": widths, "has_bias": has_bias})

    def _widths(self) -> list[int] | None:
        if self.hidden is None:
            return None
        try:
            return [int(part) for part in self.hidden.strip("[]").replace(",", " ").split()]
        except ValueError:
            raise InputError(f"--hidden takes widths such as 3,2, not {self.hidden!r}.") from None

    def _build(self, table: "Table", widths: list[int] | None) -> tuple[Any, str]:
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
        neuron = lb.Neuron(table.X, bias=not self.no_bias)
        bias = "without" if self.no_bias else "with"
        return neuron, f"A neuron {bias} bias, on {rows} (rank {neuron.rank})"


def _is_number(text: str, number: float) -> bool:
    try:
        return float(text) == number
    except ValueError:
        return False
