import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewatch.errors import BadInput
from plumewatch_export.tables import read_table


def table(folder, content, required=("node", "height_m")):
    path = folder / "t.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, required)


@pytest.mark.parametrize(
    "text",
    [
        "node,height_m\nbarn,2.5\n",
        "\ufeffnode,height_m\r\nbarn,2.5\r\n",
        "node,height_m\rbarn,2.5",
        "node;height_m\nbarn;2,5\n",
        "sep=;\nnode;height_m\nbarn;2,5\n",
        "node\theight_m\nbarn\t2.5\n",
        '"Node" , "Height (m)"\n barn\u00a0, "2.5"\n'.replace('" ,', '",'),
        "Fleet, June\n\nnode,height_m,,\n,,,\nbarn,2.5,,\n,,,\n\nnode,height_m,,\n",
        'HEIGHT_M,notes,NODE\n2.5,"a;b;c;d\nmore",barn\n',
    ],
)
def test_a_spreadsheets_spelling_does_not_change_the_values(tmp_path, text):
    assert [(row["node"], row.number("height_m")) for row in table(tmp_path, text)] == [("barn", 2.5)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("node,width\nbarn,1", "no column named height_m"),
        ("node,height_m,Node\na,1,b", "two columns named node"),
        ("node,height_m\n\nbarn,2,5", "line 3: more cells"),
        ('node,height_m\n"barn,2\nshed,3', "line 2: not valid CSV"),
        ("node;height_m\nbarn;1,200", "line 2: height_m '1,200' is ambiguous"),
        ("node;height_m\nbarn;1.200", "ambiguous"),
        ("node,height_m\nbarn,nan", "plain number"),
        ("node,height_m\nbarn,1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(tmp_path, content, cause):
    with pytest.raises(BadInput, match=f"t.csv.*{cause}"):
        [row.number("height_m") for row in table(tmp_path, content)]


CELL = st.text(st.sampled_from('aé火,;\t|"\n '), max_size=6).map(lambda text: f"<{text}>")


@given(st.lists(st.tuples(CELL, CELL), max_size=5), st.sampled_from(",;\t|"))
def test_separators_and_quotes_inside_cells_survive(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("x", "y"), *rows])
    assert [(row["x"], row["y"]) for row in read_table(path, ["x"])] == rows
