import json

import pytest

from cqaal.corpus.facts import score_findings
from cqaal.corpus.invented import invented_findings, invented_notes
from cqaal.corpus.terms import Term
from cqaal.errors import InputError
from cqaal.findings.components import Components
from cqaal.findings.extractor import Extractor
from cqaal.findings.terminology import Terminology
from cqaal.planning.paper import Uncertainty
from cqaal.quality.aggregation import training_examples
from cqaal.taggers import NGRAM_MODEL, train


def fitted(notes):
    examples = training_examples(notes)
    return Extractor(train(examples, NGRAM_MODEL), Components.fit(examples))


@pytest.fixture(scope="module", params=["en", "zh"])
def trained(request):
    notes = invented_findings(130, request.param)
    return fitted(notes[:100]), notes[100:]


def test_every_part_is_learned(trained):
    extractor, notes = trained
    found = extractor.extract([note.text for note in notes])
    parts = score_findings((note.answer for note in notes), found)
    assert [part.kind for part in parts] == ["entity", "attribute", "code", "relation"]
    assert min(part.scores.overall.f1 for part in parts) > 85
    assert any(len(each.entities) > len(each.spans) for each in found)


def test_a_saved_model_finds_the_same_and_leaves_nothing_to_its_successor(trained, tmp_path):
    extractor, notes = trained
    terms = Terminology.of([Term("发热", "", "R50"), Term("fever", "", "R50")])
    whole = Extractor(extractor.tagger, extractor.components.with_terminology(terms))
    texts = [note.text for note in notes]
    whole.save(tmp_path)
    assert (
        Extractor.load(tmp_path).extract(texts) == whole.extract(texts) != extractor.extract(texts)
    )
    Extractor(extractor.tagger).save(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"tagger.json", "weights.safetensors"}


@pytest.mark.parametrize("damage", ["findings.safetensors", "findings.json", "attributes"])
def test_a_damaged_model_is_refused_and_never_passes_for_a_flat_one(trained, damage, tmp_path):
    trained[0].save(tmp_path)
    if "." in damage:
        (tmp_path / damage).unlink()
    else:
        content = json.loads((tmp_path / "findings.json").read_text()) | {damage: [{}]}
        (tmp_path / "findings.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="findings"):
        Extractor.load(tmp_path)


def test_doubt_about_details_makes_a_note_more_informative(trained):
    extractor, notes = trained
    texts = [note.text for note in notes]
    flat, whole = (
        Uncertainty.of_predictions(e.predict(texts)) for e in (extractor.tagger, extractor)
    )
    assert (whole.informativeness > flat.informativeness).all()


def test_flat_notes_make_a_flat_model():
    assert fitted(invented_notes(20)).components == Components()
