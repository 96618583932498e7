import pytest

import labelings as lb

TABLE = "x,sex,a,b\n1,F,1,0\n,M,0,1\n3,M,0,0\n4,F,1,1\n5,F,0,1\n"


@pytest.mark.filterwarnings("ignore:Dropped 1 of 5 rows")
@pytest.mark.parametrize(
    ("groups", "names"),
    [
        ("sex", ["sex=F", "sex=M", "sex=F", "sex=F"]),
        (2, ["a=1", "a=0", "a=1", "a=0"]),
        ("sex,a", ["sex=F, a=1", "sex=M, a=0", "sex=F, a=1", "sex=F, a=0"]),
        (["a", "b"], ["a=1, b=0", "a=0, b=0", "a=1, b=1", "a=0, b=1"]),
    ],
)
def test_groups_follow_the_rows_that_are_kept(groups, names, tmp_path):
    (path := tmp_path / "t.csv").write_text(TABLE)
    table = lb.read(path, drop="sex", groups=groups, missing="drop")
    assert (table.groups.tolist(), table.columns) == (names, ["x", "a", "b"])


def test_a_one_hot_set_names_only_its_level(tmp_path):
    (path := tmp_path / "levels.csv").write_text("x,a,b\n1,1,0\n2,0,0\n3,0,1\n")
    assert lb.read(path, groups="a,b").groups.tolist() == ["a=1", "none of these", "b=1"]
