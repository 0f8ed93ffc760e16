"""Refits that learn from the unlabelled notes."""

import io
import json

import pytest

from cqaal.corpus import Document
from cqaal.corpus.invented import invented_notes
from cqaal.domain.text import digest_of
from cqaal.services.downloads import write_model
from cqaal.services.erasing import erase_notes
from cqaal.services.models import pre_annotator_failure
from tests.support.commands import cqaal
from tests.support.projects import NOTES, ungrouped, unlabelled
from tests.support.taggers import save_tiny_bert

MORE = invented_notes(320, "en", seed=1)


def learned(live):
    return live.services.models.learned(live.id, live.status.published.name)


def test_the_pool_is_learned_but_for_held_out_and_erased_notes(live, tmp_path):
    live.add([*ungrouped(NOTES[:12]), *unlabelled(MORE[3:])])
    live.add(unlabelled(MORE[:3]), evaluation=True)
    live.catch_up()
    first = live.status.published
    assert (first.pre_annotator, bool(live.models().pre_annotator.clusters)) == (
        "bigru-crf+pool",
        True,
    )
    assert [digest_of(note.text) in learned(live) for note in MORE[2:4]] == [False, True]

    write_model(live.context, "maria", stream := io.BytesIO(), first.name)
    (tmp_path / "model.zip").write_bytes(stream.getvalue())
    (tmp_path / "note.txt").write_text(text := NOTES[50].text, newline="")
    tagged = json.loads(
        cqaal("tag", tmp_path / "note.txt", "--model", tmp_path / "model.zip").stdout
    )
    (made,) = live.models().pre_annotator.predict([text])
    pairs = zip(made.spans, made.confidences, strict=True)
    assert tagged["spans"] == [[*span] for span, sure in pairs if sure >= 0.5] != []

    erase_notes(live.context, "maria", [MORE[3].id])
    assert not live.services.models.folder(live.id, first.name).exists()
    live.catch_up()
    assert digest_of(MORE[3].text) not in learned(live)


@pytest.mark.parametrize("is_there", [True, False])
def test_a_teacher_reads_each_note_once_and_its_failure_stops_no_version(live, tmp_path, is_there):
    live.set(teacher=save_tiny_bert(tmp_path / "bert", "") if is_there else str(tmp_path / "none"))
    live.add([*ungrouped(NOTES[:3]), *unlabelled(NOTES[3:8])])
    live.catch_up()
    name, failure = live.status.published.pre_annotator, pre_annotator_failure(live.context)
    assert (name, failure is None) == ("bigru-crf+teacher" if is_there else "bigru-crf", is_there)
    if is_there:
        cache = live.services.models.teacher_cache(live.id)
        before = {path: path.stat().st_ino for path in cache.iterdir()}
        live.add([Document("new", "One more note.")])
        live.catch_up()
        assert before.items() < {path: path.stat().st_ino for path in cache.iterdir()}.items()
        erase_notes(live.context, "maria", ["new"])
        assert not cache.exists()
