from pathlib import Path

import pytest

from common import UserError
from common.plot import read_columns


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
    ],
)
def test_a_log_reads_the_same_after_a_spreadsheet(text):
    assert read(text) == [[100, 1.5], [2e6, 1234.5]]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no columns"),
        ("step,lines\n1,2", "step,lines"),
        ("step;score\n1;1,234", "line 2: '1,234' could be"),
        ("step,score\n1,2\n3,#N/A", "line 3: '#N/A'"),
        ("step,score\n1,2,5", "3 cells"),
        ("step,score,score\n1,2,3", "two columns"),
    ],
)
def test_what_is_wrong_is_named(text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


def test_another_encoding_is_named():
    with pytest.raises(UserError, match="UTF-8"):
        read("step,score\n1,2", "utf-16")
