import csv
from pathlib import Path

import pytest

from common import UserError
from common.tables import markdown, read_columns, write_csv
from tests.scripts import refusal, succeed


def read(text, encoding="utf-8"):
    Path("log.csv").write_bytes(text.encode(encoding))
    return read_columns(Path("log.csv"), "step", "score").tolist()


@pytest.mark.parametrize(
    "text",
    [
        "step,score,loss\n100,1.5,\n2000000,1234.5,3\n",
        "\ufeffstep,score\r\n100,1.5\r\n2E+06,1234.5\r\n,\r\n",
        "Step ; Score\n100;1,5\n2000000;1234,5\n",
        "My run\n\nscore\tstep\n1.5\t100\n\n1234.5\t2000000",
        'step,score\n"100","1.5"\n"2,000,000","1,234.5"\n',
        "step;score\n100;1,5\n2.000.000;1.234,5\n",
        "step;score\n100;1,5\n2\u202f000\u202f000;1\u202f234,5\n",
        '#{"t_start": 1.5, "env": "a"}\nstep,score\n100,1.5\n150,nan\n2e6,1234.5\n',
        "# step,score\n100,1.5\n2e6,1234.5\n",
    ],
)
def test_a_log_reads_the_same_after_a_spreadsheet(text):
    assert read(text) == [[100, 1.5], [2e6, 1234.5]]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "It is empty"),
        ("step,lines\n1,2", "no column 'score'. Its columns are: step, lines."),
        ('#{"a": 1, "b": 2, "c": 3, "d": 4}\nr,l,t\n1,2,3', "columns are: r, l, t."),
        ("My run\n\nStep;Lines\n1;2,5", "columns are: step, lines."),
        ("step;score\n1;1.234", "line 2: '1.234' could be"),
        ("step;score\n1;1,234", "line 2: '1,234' could be"),
        ("step;score\n20.096;3", "line 2: '20.096' could be"),
        ('step,score\n"20,096",1.125', "line 2: '20,096' could be"),
        ("step,score\n1,2\n3,#N/A", "line 3: '#N/A'"),
        ("step,score\n1,2,5", "more cells"),
        ("step,score,score\n1,2,3", "two columns"),
    ],
)
def test_what_is_wrong_is_named(text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


def test_between_commas_a_point_is_a_decimal_point():
    assert read("step,score\n20.000,1.125\n2000.000,-1.125") == [[20, 1.125], [2000, -1.125]]


def test_patterns_are_expanded_and_names_stay_text():
    for name in ("_a $x^$", "b"):
        Path("log [old]", name).mkdir(parents=True)
        Path("log [old]", name, "progress.csv").write_text("step,score\n1,2\n3,4\n")
    succeed("common/plot.py --out both.svg", "log [old]/*")
    picture = Path("both.svg").read_text()
    assert "_a $x^$, in training" in picture and "b, in training" in picture
    assert "nothing matches log" in refusal("common/plot.py log/*")


def test_text_stays_text_in_tables():
    rows = [{"name": "=1+1", "mean": -2.5}, {"name": "Zoë, a|b", "mean": None}]
    write_csv(Path("out.csv"), rows)
    with open("out.csv", encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1:] == [["'=1+1", "-2.5"], ["Zoë, a|b", ""]]
    assert markdown([{"name": "*a*|<b>\n"}]).splitlines()[2] == r"| \*a\*\|\<b\>  |"


def test_another_encoding_is_named():
    with pytest.raises(UserError, match="UTF-8"):
        read("step,score\n1,2", "utf-16")
