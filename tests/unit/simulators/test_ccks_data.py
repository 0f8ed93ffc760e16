from dataclasses import replace

import pytest

from cqaal.cli.options import CorpusFile
from cqaal.corpus.formats import write_corpus
from cqaal.corpus.invented import invented_notes
from cqaal.errors import InputError
from simulators.ccks.data import Data, read_data

TRAINING, TEST = invented_notes(90), invented_notes(20, seed=1)


def read(folder, **parts):
    for name, notes in parts.items():
        write_corpus(notes, "jsonl", folder / f"{name}.jsonl")
    return read_data(CorpusFile(folder))


def patients(notes):
    return {note.group for note in notes}


def answers(notes):
    return {note.text: note.spans for note in notes}


def test_a_folder_with_two_files_is_read_as_it_is(tmp_path):
    assert read(tmp_path, train=TRAINING, test=TEST) == Data(TRAINING, TEST)


def test_the_official_folders_lose_a_quarter_of_their_patients_to_the_test(tmp_path, capsys):
    write_corpus(TRAINING, "ccks", tmp_path / "official")
    data = read_data(CorpusFile(tmp_path / "official"))
    assert answers([*data.training, *data.test]) == answers(TRAINING)
    assert len(patients(data.test)) == pytest.approx(len(patients(TRAINING)) / 4, abs=1)
    assert patients(data.test).isdisjoint(patients(data.training))
    assert "a quarter of the patients" in capsys.readouterr().err


@pytest.mark.parametrize("answered", [True, False])
def test_official_test_folders_are_used_if_they_have_answers(tmp_path, answered):
    test = TEST if answered else [replace(note, spans=None) for note in TEST]
    write_corpus(TRAINING, "ccks", tmp_path / "training dataset v4")
    write_corpus(test, "ccks", tmp_path / "test dataset")
    found = answers(read_data(CorpusFile(tmp_path)).test)
    assert found.items() <= answers(TEST if answered else TRAINING).items()
    assert found


def test_a_test_note_that_repeats_a_training_note_is_left_out(tmp_path, capsys):
    repeat = replace(TRAINING[0], id="again", group="another")
    assert read(tmp_path, train=TRAINING, test=[*TEST, repeat]).test == TEST
    assert "repeat a training note" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({}, ""),
        ({"test": TEST}, "no training part"),
        ({"train": [replace(note, spans=None) for note in TRAINING]}, "no note has an entity"),
    ],
)
def test_missing_data_gets_the_expected_layout(tmp_path, parts, cause):
    with pytest.raises(InputError, match=f"{cause}.*expected a folder with train.jsonl"):
        read(tmp_path, **parts)


def test_malformed_data_gets_its_place_and_the_expected_layout(tmp_path):
    (tmp_path / "train.jsonl").write_text('{"text": "a"}\n{"text": \n')
    with pytest.raises(InputError, match=r"train.jsonl, line \d.*expected a folder"):
        read(tmp_path)


def test_too_few_patients_are_refused(tmp_path):
    with pytest.raises(InputError, match="patients to train on, and 20 are needed"):
        read(tmp_path, train=TRAINING[:20], test=TEST)


def test_l_d_and_u_take_20_20_and_60_percent_of_the_patients():
    data = Data(invented_notes(300), TEST)
    groups = [patients(data.split(seed=0)[part]) for part in "LDU"]
    total = len(patients(data.training))
    assert sum(map(len, groups)) == total
    assert [len(part) / total for part in groups] == pytest.approx([0.2, 0.2, 0.6], abs=0.01)
    assert groups[0] != patients(data.split(seed=1)["L"])
