import pytest

import labelings as lb


@pytest.mark.parametrize("missing", ["error", "drop", "category"])
@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("no", "yes"), ("false", "true")])
def test_a_missing_label_is_kept_as_unknown(tmp_path, missing, no, yes):
    (tmp_path / "t.csv").write_text(f"x,y\n1,\n2,{no}\n3,?\n4,{yes}\n")
    table = lb.read(tmp_path / "t.csv", label="y", missing=missing, partly_labelled=True)
    assert table.X[:, 0].tolist() == [1, 2, 3, 4]
    assert [y is None or y != y for y in table.y.tolist()] == [True, False, True, False]
    assert table.y[1] != table.y[3]
