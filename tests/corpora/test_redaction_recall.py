import json

from typer.testing import CliRunner

from cqaal.cli import app
from cqaal.corpus.formats import read_corpus
from cqaal.taggers import Example, train


def test_redact_covers_98_percent_of_meddocans_identifier_characters(data, tmp_path):
    notes, unseen = read_corpus(data / "meddocan/train.jsonl"), data / "meddocan/dev.jsonl"
    train([Example(note.text, note.spans) for note in notes]).save(tmp_path / "model")
    command = ["redact", str(unseen), "--model", str(tmp_path / "model"), "--mask"]
    lines = CliRunner().invoke(app, command, catch_exceptions=False).stdout.splitlines()

    secret = masked = covered = 0
    for note, line in zip(read_corpus(unseen), lines, strict=True):
        pairs = enumerate(zip(note.text, json.loads(line)["text"], strict=True))
        changed = {position for position, (before, after) in pairs if before != after}
        marked = {position for start, end, _ in note.spans for position in range(start, end)}
        secret += len(marked)
        masked += len(changed)
        covered += len(marked & changed)
    print(f"recall {covered / secret:.2%}, precision {covered / masked:.2%}")
    assert covered / secret >= 0.98
    assert covered / masked >= 0.9
