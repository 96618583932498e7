"""The options of `Source` reach `read`."""

import os
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from labelings.cli.models import Architecture
from labelings.cli.options import verb
from labelings.cli.source import Source
from labelings.errors import InputError


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a,b,c\n1,2,3\n", "--label -1 --drop a", [[2]]),
        ("a,b,c\n1,2,3\n", "--columns c,a --columns b", [[3, 1, 2]]),
        ("a,b\n1,x\n2,?\n", "--one-hot --missing category", [[1, 0, 1], [2, 1, 0]]),
        ("a,b\n1,5\n2,6\n", "--one-hot-columns b", [[1, 1, 0], [2, 0, 1]]),
        ("0,1,2\n3,4,5\n", "--no-header", [[0, 1, 2], [3, 4, 5]]),
        ("1,2\n3,4\n", "--skip-footer 1", [[1, 2]]),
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


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("\na,b\n1,2\n", "Read 1 row; line 2 is names."),
        ("1,2\n3,4\n", "Read 2 rows; line 1 is data."),
        ("@relation r\n@attribute a real\n@data\n1\n2\n", "Read 2 rows."),
    ],
)
def test_the_summary_says_what_was_read(tmp_path, text, line):
    (tmp_path / "table").write_text(text)
    assert line in Architecture().load(Source(str(tmp_path / "table"))).lines


def test_offsets_are_exact(tmp_path):
    # Three lines through one point, which rounding would part.
    (tmp_path / "csv").write_text("x,y,b\n1,0,1/3\n0,1,1/3\n3,3,2\n")
    (tmp_path / "ine").write_text("begin\n3 3 rational\n-1/3 1 0\n-1/3 0 1\n-2 3 3\nend\n")
    for source in (Source(str(tmp_path / "csv"), label="b"), Source(str(tmp_path / "ine"))):
        assert Architecture("hyperplanes").load(source).model.count() == 6
    with pytest.raises(InputError, match="--input hyperplanes"):
        Architecture().load(Source(str(tmp_path / "ine")))


def test_names_that_the_terminal_cannot_show():
    command = [sys.executable, "-c", "from labelings.cli import main; main()", "count", "-"]
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, input="é\n1\n2\n".encode(), env=ascii_only, capture_output=True)
    assert (done.returncode, b"Features: \\xe9" in done.stdout) == (0, True)
