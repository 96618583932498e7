"""The options that make the label column known labels."""

from dataclasses import dataclass, replace
from typing import Annotated

from typer import Option

from labelings.cli.models import Architecture, Loaded
from labelings.cli.options import Positive
from labelings.cli.source import Source
from labelings.errors import InputError

MaxErrors = Annotated[
    int | None,
    Option(min=0, metavar="K", help="How many known labels may be wrong.  [default: 0]"),
]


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
