"""The file that a verb reads, and the options that say how."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from labelings.errors import InputError

if TYPE_CHECKING:
    from labelings.files import Table


@dataclass(frozen=True)
class Source:
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="CSV or other text, XLSX, XLS, ODS, Parquet, NPY, Stata, MATLAB, ARFF, LIBSVM or "
            ".ine, plain or packed with gzip, bzip2 or xz; - for standard input.",
        ),
    ]
    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column of labels: a name, or a position such as -1."),
    ] = None
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The features.  [default: all but the label]"),
    ] = None
    drop: Annotated[list[str] | None, Option(metavar="A,B", help="Columns to leave out.")] = None
    one_hot: Annotated[
        bool, Option("--one-hot", help="Turn each column of text into a 0/1 column per value.")
    ] = False
    one_hot_columns: Annotated[
        list[str] | None, Option(metavar="A,B", help="Do that for just these columns.")
    ] = None
    missing: Annotated[
        str,
        Option(
            metavar="error|drop|category",
            help="For a missing value: stop, drop its row, or make it a category.",
        ),
    ] = "error"
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header", help="Whether the first row holds names.  [default: judged]"
        ),
    ] = None
    skip: Annotated[int | None, Option(min=0, metavar="N", help="Pass over the first N lines.")] = (
        None
    )
    skip_footer: Annotated[
        int | None, Option(min=0, metavar="N", help="Leave out the last N rows, such as totals.")
    ] = None
    separator: Annotated[
        str | None, Option(help="One character, tab or space.  [default: detected]")
    ] = None
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")] = None
    encoding: Annotated[
        str | None, Option(help="For text with no byte-order mark.  [default: utf-8]")
    ] = None
    sheet: Annotated[
        str | None,
        Option(help="A sheet or a MATLAB matrix, by name or position; --label may name a vector."),
    ] = None

    def read(self, *, partly_labelled: bool = False, groups: list[str] | None = None) -> "Table":
        from labelings.files import read

        if self.one_hot and self.one_hot_columns:
            raise InputError("Give --one-hot or --one-hot-columns, not both.")
        options = asdict(self)  # the other fields are those of `read`
        file, one_hot_columns = options.pop("file"), options.pop("one_hot_columns")
        options |= {"columns": self.columns or None, "one_hot": one_hot_columns or self.one_hot}
        return read(file, groups=groups, partly_labelled=partly_labelled, **options)
