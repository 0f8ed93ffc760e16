import json
import zlib
from dataclasses import replace

import pytest

from cqaal.errors import InputError, NotFoundError
from cqaal.taggers import NGRAM_MODEL, load_tagger, storage, train, word_classes
from cqaal.taggers.configs import preset_config
from tests.support.taggers import marked


@pytest.fixture
def folder(tmp_path):
    train([marked("无[发热|症状]")], NGRAM_MODEL).save(tmp_path)
    return tmp_path


def test_saving_again_replaces_the_model(folder):
    train([marked("有[咳嗽|symptom]")], NGRAM_MODEL).save(folder)

    assert load_tagger(folder).labels == ("symptom",)
    assert len({path.stat().st_mode for path in folder.iterdir()}) == 1


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises(NotFoundError, match=r"tagger\.json is missing"):
        load_tagger(tmp_path)
    with pytest.raises(NotFoundError, match=r"absent.*no such folder"):
        load_tagger(tmp_path / "absent")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 4}, "upgrade cqaal"),
        ({"format": "one"}, "damaged"),
        ({"labels": ["a", "b"]}, "does not describe"),
        ({"decoding": {"bonus": 1}}, "does not describe"),
        ({"design": None}, "does not describe"),
        ({"shares": {"network": 1}}, "does not describe"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(folder, change, cause):
    path = folder / "tagger.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))

    with pytest.raises(InputError, match=cause):
        load_tagger(folder)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:-4] + b"\1\2\3\4", lambda data: b""]
)
def test_damaged_weights_are_refused(folder, damage):
    path = folder / "weights.safetensors"
    path.write_bytes(damage(path.read_bytes()))

    with pytest.raises(InputError, match=r"weights\.safetensors: .*damaged"):
        load_tagger(folder)


@pytest.mark.parametrize(
    ("classes", "expected"), [(False, [866285450, 2524539461]), (True, [2552880736, 3529914873])]
)
def test_features_keep_the_keys_that_saved_models_know_them_by(classes, expected, monkeypatch):
    # A model saves its own lists, so the built-in ones may change.
    lists = {"none": {}, "word": {"words": "náusea", "endings": "itis"}, "mark": {"words": ": ."}}
    monkeypatch.setattr(word_classes.tomllib, "loads", lambda _: lists)
    monkeypatch.setattr(word_classes, "_built_in", word_classes._built_in.__wrapped__)
    config = replace(preset_config("bigru-crf", "default"), word_classes=classes)
    # All of it is an entity, and twice, so that no feature is dropped as rare.
    tagger = train([marked("[Náusea: ＣＴ 36.5℃\r\n头痛，🤒|x]")] * 2, preset=config, epochs=1)

    keys = [zlib.crc32(part.arrays()["keys"]) for part in tagger.parts.values()]

    # If the keys change, the format's number must too.
    assert (storage.FORMAT, keys) == (3, expected)
