import os
import subprocess
import sys

import joblib
import pytest

from cqaal.taggers import NGRAM_MODEL, tagger, train
from tests.support.taggers import marked


@pytest.mark.parametrize(
    ("asked", "expected"), [("3", 3), ("", joblib.cpu_count(only_physical_cores=True))]
)
def test_every_core_is_used_unless_the_user_says_how_many(asked, expected):
    script = (
        "import os; from cqaal.taggers import cores; before = cores.workers();"
        "cores.use_every_core(); print(before, cores.workers(), os.environ['OMP_NUM_THREADS'])"
    )

    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"OMP_NUM_THREADS": asked}
    )

    assert list(map(int, printed.split())) == [1, expected, expected]


def test_notes_tagged_side_by_side_keep_their_order(monkeypatch):
    model = train([marked("无[发热|symptom]无")], NGRAM_MODEL)
    texts = ["无" * count + "发热" for count in range(1, 700)]
    one_by_one = model.tag(texts)
    monkeypatch.setattr(tagger, "workers", lambda: 3)
    reports = []

    found = model.tag(texts, lambda *report: reports.append(report))

    assert found == one_by_one
    assert len(set(found)) == 699
    assert len(reports) > 3
    assert reports[-1] == (699, 699)
