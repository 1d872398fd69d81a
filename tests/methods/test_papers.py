"""`plumewatch papers` on a tiny made-up collection, and its headline figures on the real one."""

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from plumewatch.cli import main
from plumewatch_export.papers import gabor
from plumewatch_export.papers.sets import read_blocks, read_uci


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), picture)


@pytest.fixture
def data(tmp_path):
    """Smooth against rough pictures, a bright box on a dark scene, and one easy table."""
    random = np.random.default_rng(0)
    index = ["file,group"]
    for number in range(20):
        rough = random.integers(0, 256, (64, 64), dtype=np.uint8)
        for kind, picture in {"smoke": cv2.GaussianBlur(rough, (0, 0), 2), "clear": rough}.items():
            save(tmp_path / f"blocks/{kind}/{number}.png", picture)
            save(tmp_path / f"textures/kth-tips/{kind}/{number}.png", picture)
            index.append(f"{kind}/{number}.png,{kind}{number // 2}")
    (tmp_path / "blocks/groups.csv").write_text("\n".join(index))
    for number in range(17):
        frame = random.integers(40, 60, (120, 160, 3), dtype=np.uint8)
        path = tmp_path / f"clips/hill/{1_600_000_000 + 60 * number}.png"
        if number:
            frame[40:80, 60:100] += 100
            path.with_suffix(".txt").write_text("0 0.5 0.5 0.25 0.3333")
        save(path, frame)
    (tmp_path / "clips/clips.csv").write_text("path,smoke,fire,onset_s\nhill,yes,no,60\n")
    (tmp_path / "uci").mkdir()
    rows = [f"{random.normal() + 9 * (number % 2):.2f},{'ab'[number % 2]}" for number in range(40)]
    (tmp_path / "uci/easy.csv").write_text("\n".join(["x1,label", *rows]))
    return tmp_path


def papers(*arguments):
    return CliRunner().invoke(main, ["papers", *map(str, arguments)])


def rows_named(name, output):
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if "|" in line]
    return [[float(cell) for cell in cells[1:]] for cells in lines if cells[0] == name]


def test_no_experiment_fails_on_classes_that_are_easy_to_tell_apart(data):
    result = papers(data)
    assert result.exit_code == 0, result.output
    blocks, textures = rows_named("Two layers, all codes, RI", result.output)
    assert (blocks, textures) == ([100, 0, 0, 0, 100], [100, 0])
    assert rows_named("Colour: Semi-MHKS", result.output)[0][0] > 95
    assert min(rows_named("SNSPDA", result.output)[0]) > 90
    assert max(rows_named("0% flipped", result.output)[0]) < 5
    assert "nan" not in result.output.split()


def test_folds_do_not_share_a_group(data):
    blocks = read_blocks(data)
    for train, test in blocks.folds(0):
        assert len(test) and not set(blocks.groups[train]) & set(blocks.groups[test])


def test_a_spreadsheets_table_does_not_read_differently(data):
    table, clean = data / "uci/easy.csv", read_uci(data)["easy"]
    saved = table.read_text().upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n\r\n")
    table.write_text(saved, encoding="utf-8-sig")
    np.testing.assert_equal(read_uci(data)["easy"], clean)


@pytest.mark.parametrize(
    ("experiment", "file", "content", "cause"),
    [
        ("gabor", "blocks/smoke/3.png", "junk", "not a picture"),
        ("gabor", "blocks/groups.csv", "file,group\nsmoke/0.png,a", "5 groups"),
        ("snspda", "textures/kth-tips/clear/0.png", "", "empty"),
        ("semi-mhks", "clips/clips.csv", "path,smoke,fire\n", "no clip has"),
        ("stlca", "uci/easy.csv", "x1,label\n1,a", "two classes"),
        ("stlca", "uci/easy.csv", "x1,label\n" + "?,a\n1,b\n" * 10, "line 2"),
    ],
)
def test_bad_data_gives_no_traceback(data, experiment, file, content, cause):
    (data / file).write_text(content)
    result = papers(data, "--only", experiment)
    message = result.output.splitlines()[-1]
    assert result.exit_code == 1
    assert str(data / file) in message and cause in message


def test_a_missing_folder_is_not_a_traceback(tmp_path):
    assert "no such folder" in papers(tmp_path / "absent").output
    assert "groups.csv" in papers(tmp_path).output


@pytest.mark.heavy
@pytest.mark.timeout(1800)
def test_the_descriptor_does_not_fall_behind_its_documented_figures(real_data):
    blocks, textures = gabor.run(real_data)
    assert blocks.rows["Two layers, all codes, RI"][blocks.columns.index("Error")] < 0.05
    assert textures.rows["Two layers, all codes, RI"][0] > 0.975
    assert textures.rows["Two layers, RI, plus half size"][0] > 0.982
