"""How the files beside this one were made, from invented notes and simulated annotators.

It runs only in a checkout of that release: `PYTHONPATH=backend:. python make.py FOLDER`.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from cqaal.campaign import setup
from cqaal.campaign.accounts import Access, Accounts
from cqaal.campaign.export import export_documents
from cqaal.campaign.reports.team import paid_jobs
from cqaal.campaign.steering.review import settle, stamp_of
from cqaal.campaign.team import Annotator
from tests.support.campaigns import ANA, ANSWERS, BO, NOTES, LiveProject, ungrouped, unlabelled

from cqaal.operations.backup import back_up
from cqaal.settings import Settings
from cqaal.taggers import Example, train
from tests.support.fakes import Clock, FakeStudio

out, scratch = Path(sys.argv[1]), Path(tempfile.mkdtemp())
clock = Clock()
clock.moment = datetime(2026, 1, 1, tzinfo=UTC)
settings = Settings(home=scratch / "home", secret="invented-secret", keep_models=1)
live = LiveProject(settings, FakeStudio(clock, (ANA, BO)))
Accounts(live.services).add("maria", "an invented password", Access.MANAGER, "test")
live.hire(ANA, Annotator(BO, per_task=2.5), budget=200)
live.set(queue_length=4, currency="EUR")
setup.set_terms(live.campaign, "test", {"an invented ache": "symptom"})
live.workspace.add_task(NOTES[30].text, data={"id": "own", "ward": "3B"})
live.add(ungrouped(NOTES[:4]), evaluation=True)
live.add([*ungrouped(NOTES[4:8]), *unlabelled(NOTES[8:24])])
live.tend()
edited, _ = live.work(ANA, 2)
starred, skipped, *_ = reversed(live.queue(BO))
live.workspace.submit(starred.id, BO, ANSWERS[starred.text], ground_truth=True)
live.workspace.submit(skipped.id, BO, skipped=True)
live.tend()
clock.advance(days=1)
live.workspace.correct(edited.id, ANA, seconds=100)
setup.set_member(live.campaign, "test", Annotator(ANA, hourly_rate=90))
*_, reviewed = live.work(ANA, 3)
live.tend()
note = live.note(next(each.id for each in NOTES if each.text == reviewed.text))
with live.campaign.reading() as book:
    stamp = stamp_of(note, book.annotations.of_notes([note.key]))
settle(live.campaign, "maria", note.key, ANSWERS[note.text][:1], stamp)
live.settle()

texts = [note.text for note in NOTES[100:104]]
tagger = train([Example(note.text, note.spans) for note in NOTES[:12]], "bigru-crf")
tagger.save(scratch / "model")
expected = {
    "notes": [
        {key: getattr(each, key) for key in ("id", "text", "spans", "annotations", "seconds")}
        for each in export_documents(live.campaign, unlabelled=True)
    ],
    "counts": asdict(live.status.notes),
    "pay": [
        [job.annotator, note_id, job.created, job.amount]
        for job, note_id in paid_jobs(live.campaign, None, None)
        if job.amount
    ],
    "texts": texts,
    "pre_annotations": [hint.spans for hint in live.models().hints(texts)],
    "tagged": tagger.tag(texts),
    "label_studio": {
        "created": live.workspace.created,
        "tasks": [asdict(task) for task in live.workspace.tasks.values()],
    },
}
(out / "expected.json").write_text(json.dumps(expected, default=datetime.isoformat) + "\n")
back_up(settings, out / "backup.zip")
for name in ("home", "model"):
    shutil.make_archive(out / name, "zip", scratch / name)
