"""Names of encodings and of files."""

import os
from contextlib import suppress
from encodings.aliases import aliases

import pytest

import labelings as lb


def test_every_codec_of_python_reads_what_it_writes(tmp_path):
    tried = 0
    for name in sorted({*aliases, *aliases.values(), "latin-1", "utf-8-sig", "iso-2022-kr"}):
        content = None
        for word in ("size", "é", "я", "大"):  # the last one that the codec has is kept
            with suppress(LookupError, UnicodeError):
                content, column = f"{word},b\n1,2\n".encode(name), word
        if content is not None:
            (tmp_path / "table").write_bytes(content)
            table = lb.read(tmp_path / "table", encoding=name, separator=",")
            assert (table.columns, table.X.tolist()) == ([column, "b"], [[1, 2]]), name
            tried += 1
    assert tried > 300


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ("cp1252", "latin1"),
        ("cp1252", "ascii"),
        ("cp1252", "x-cp1252"),
        ("utf-8-sig", "cp1252"),
        ("utf-8-sig", "latin-1"),
        ("utf-16", "utf_16_le"),
        ("utf-32", "utf-32-le"),
    ],
)
def test_a_byte_order_mark_and_then_a_browsers_meaning_come_first(written, named, tmp_path):
    (tmp_path / "table").write_bytes("€,b\n1,2\n".encode(written))
    assert lb.read(tmp_path / "table", encoding=named).columns == ["€", "b"]


@pytest.mark.parametrize("name", ["zlib", "hex", "rot13", "undefined", "a\0b"])
def test_other_codecs_are_refused(name, tmp_path):
    (tmp_path / "table").write_text("1234")
    with pytest.raises(lb.InputError, match="encoding="):
        lb.read(tmp_path / "table", encoding=name)


@pytest.mark.parametrize("stem", ["a" * 244, "a" * 251, "é" * 125], ids=len)
def test_the_longest_names_can_be_written(stem, tmp_path):
    neuron = lb.Neuron([[0], [1], [2]])
    neuron.sample(3, rng=0).save(tmp_path / f"{stem}.npz")
    assert len(lb.load(tmp_path / f"{stem}.npz")) == 3
    assert neuron.count(checkpoint=tmp_path / f"{stem}.txt") == 6
    assert sorted(os.listdir(tmp_path)) == [f"{stem}.npz", f"{stem}.txt"]


@pytest.mark.parametrize("name", ["a" * 252 + ".npz", "absent/a.npz", "a\0.npz", "."], ids=len)
def test_impossible_names_are_refused(name, tmp_path):
    neuron = lb.Neuron([[0], [1], [2]])
    with pytest.raises(lb.InputError):
        neuron.sample(3, rng=0).save(tmp_path / name)
    with pytest.raises(lb.InputError):
        neuron.count(checkpoint=tmp_path / name)
    assert not os.listdir(tmp_path)
