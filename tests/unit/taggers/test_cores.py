"""`use_every_core` changes a whole process, so each test starts one."""

import json
import os
import subprocess
import sys

import pytest

from cqaal.taggers import NGRAM_MODEL, train
from tests.support.taggers import marked

FIVE_CORES_OF_TWO_THREADS = """
import joblib
joblib.cpu_count = lambda only_physical_cores=False: 5 if only_physical_cores else 10
"""
COUNT_THREADS = """
import os
from cqaal.taggers import cores
before = cores.workers()
cores.use_every_core()
print([before, cores.workers(), int(os.environ["OMP_NUM_THREADS"])])
"""
TAG_ON_EVERY_CORE = """
import json, sys, threading
from cqaal.taggers import load_tagger, use_every_core
use_every_core()
reports = []
found = load_tagger(sys.argv[1]).tag(
    json.load(sys.stdin), lambda *report: reports.append([*report, threading.active_count()])
)
print(json.dumps([found, reports]))
"""


def run(script, *arguments, asked="", given=None):
    environment = os.environ | {"OMP_NUM_THREADS": asked}
    command = [sys.executable, "-c", script, *arguments]
    return json.loads(
        subprocess.check_output(command, env=environment, input=json.dumps(given), text=True)
    )


@pytest.mark.parametrize(("asked", "used"), [("", 5), ("3", 3), ("7,2", 7), ("0", 5), ("all", 5)])
def test_every_physical_core_is_used_unless_the_user_says_how_many(asked, used):
    assert run(FIVE_CORES_OF_TWO_THREADS + COUNT_THREADS, asked=asked) == [1, used, used]


@pytest.mark.skipif(sys.platform != "linux", reason="needs sched_setaffinity")
def test_a_process_that_is_confined_to_one_core_uses_one():
    confine = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"

    assert run(confine + COUNT_THREADS) == [1, 1, 1]


def test_notes_tagged_side_by_side_keep_their_order(tmp_path):
    tagger = train([marked("无[发热|symptom]无")], NGRAM_MODEL)
    tagger.save(tmp_path)
    texts = ["无" * count + "发热" for count in range(1, 700)]
    one_by_one = tagger.tag(texts)

    found, reports = run(TAG_ON_EVERY_CORE, tmp_path, asked="3", given=texts)

    assert len(set(one_by_one)) == 699
    assert [tuple(map(tuple, spans)) for spans in found] == one_by_one
    done, total, threads = zip(*reports, strict=True)
    assert len(done) > 2
    assert done[-1] == total[-1] == 699
    assert max(threads) > 2  # the caller's, and at least two that tag
