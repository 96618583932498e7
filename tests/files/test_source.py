"""The options of `Source` reach `read`."""

import pytest
import typer
from typer.testing import CliRunner

from labelings.cli.options import verb
from labelings.cli.source import Source


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a,b,c\n1,2,3\n", "--label -1 --drop a", [[2]]),
        ("a,b,c\n1,2,3\n", "--columns c,a --columns b", [[3, 1, 2]]),
        ("a,b\n1,x\n2,?\n", "--one-hot --missing category", [[1, 0, 1], [2, 1, 0]]),
        ("a,b\n1,5\n2,6\n", "--one-hot-columns b", [[1, 1, 0], [2, 0, 1]]),
        ("0,1,2\n3,4,5\n", "--no-header", [[0, 1, 2], [3, 4, 5]]),
        ("x\n1:2\n1,500:2\n", "--skip 1 --header --separator : --decimal ,", [[1.5, 2]]),
    ],
)
def test_options(text, options, expected):
    app, tables = typer.Typer(), []

    @app.command()
    @verb
    def show(source: Source):
        tables.append(source.read())

    result = CliRunner().invoke(app, ["-", *options.split()], input=text, catch_exceptions=False)
    assert (result.exit_code, tables[0].X.tolist()) == (0, expected)
