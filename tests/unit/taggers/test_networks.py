import shutil

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from cqaal.errors import InputError
from cqaal.taggers import load_tagger, networks, train
from cqaal.taggers.bert import CHINESE_BERT, MULTILINGUAL_BERT, BertEncoder, default_bert
from cqaal.taggers.configs import Bert, ModelConfig
from cqaal.taggers.encoders import BidirectionalRnn
from cqaal.taggers.tokenized import TokenizedNotes
from simulators.ccks.states import pooled_states
from tests.support.taggers import marked, small

NOTES = [marked("无[发热|symptom]，有[咳嗽|symptom]"), marked("No [headache|symptom]")]
TEXTS = [note.text for note in NOTES]


def test_the_compiled_gru_equals_torchs_forwards_and_backwards():
    torch.manual_seed(0)
    ours = BidirectionalRnn(
        torch.nn.GRU, ModelConfig("bigru-crf", window=8, embedding=5, hidden=40)
    )
    theirs = torch.nn.GRU(5, 40, bidirectional=True)
    for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        other.data = mine.data
    inputs, lengths = (3 * torch.randn(6, 3, 5)).requires_grad_(), np.array([6, 1, 4])
    upstream = torch.randn(6, 3, 80) * (torch.arange(6)[:, None] < torch.tensor(lengths))[..., None]
    packed = torch.nn.utils.rnn.pack_padded_sequence(inputs, lengths, enforce_sorted=False)

    def outcome(module, states):
        weighted = states * upstream
        return weighted, *torch.autograd.grad(weighted.sum(), [inputs, *module.parameters()])

    expected = outcome(theirs, torch.nn.utils.rnn.pad_packed_sequence(theirs(packed)[0])[0])
    torch.testing.assert_close(outcome(ours, ours(inputs, lengths)), expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_gru_scores_alike_with_and_without_torch(preset):
    tagger = train(NOTES * 2, preset=small("bigru-crf", preset, epochs=3))
    with_numpy = tagger.parts["network"]
    with_torch = networks.Network.from_arrays(tagger.model_config, with_numpy.arrays())
    notes = TokenizedNotes([*TEXTS, "".join(TEXTS) * 20])

    np.testing.assert_allclose(with_numpy.emissions(notes), with_torch.emissions(notes), atol=1e-4)


@pytest.mark.parametrize("model", ["bigru-crf", "bilstm-crf", "rdcnn-crf", "bert-crf"])
def test_the_papers_preset_learns(model, tiny_bert):
    tagger = train(NOTES, preset=small(model, "paper", epochs=15), bert=tiny_bert)

    assert tagger.tag(TEXTS) == [note.spans for note in NOTES]
    assert pooled_states(tagger, [*TEXTS, ""]).any(axis=1).tolist() == [True, True, False]


@pytest.mark.parametrize("model", ["rdcnn-crf", "bert-crf"])
@pytest.mark.parametrize("bfloat16", [False, True])
def test_it_learns_in_either_precision(model, bfloat16, tiny_bert, monkeypatch):
    monkeypatch.setattr(networks, "gains_from_bfloat16", lambda config, device: bfloat16)

    tagger = train(
        NOTES, preset=small(model, epochs=15, ngram_share=0, min_count=1), bert=tiny_bert
    )

    assert tagger.tag(TEXTS) == [note.spans for note in NOTES]


def test_each_token_gets_berts_own_state_of_its_first_piece(tiny_bert):
    encoder = BertEncoder.pretrained(ModelConfig("bert-crf", window=8), tiny_bert).eval()
    pieces = ["[CLS]", "c", "##t", "[UNK]", "[SEP]", "痛", "[SEP]"]
    ids = AutoTokenizer.from_pretrained(tiny_bert).convert_tokens_to_ids(pieces)
    inputs = encoder.inputs(TokenizedNotes(["CT 🤒\r\n痛"]))

    states = encoder(torch.tensor(inputs[None]).long(), np.array([4]))

    expected = encoder.bert(torch.tensor([ids])).last_hidden_state[0, [1, 3, 4, 5]]
    torch.testing.assert_close(states[:, 0], expected)


def test_frozen_layers_are_remembered_and_left_as_they_were(tiny_bert):
    cache, config = {}, small("bert-crf", epochs=2, frozen_share=0.5)
    first = train(NOTES, preset=config, bert=Bert(tiny_bert, cache))
    second = train(NOTES, preset=config, bert=Bert(tiny_bert, cache), seed=1)

    one, other = (tagger.parts["network"].arrays() for tagger in (first, second))
    changed = {name for name in one if ".bert." in name and (one[name] != other[name]).any()}
    assert len(cache) == len(NOTES)
    assert changed
    assert all(".layer.1." in name for name in changed)


def test_a_saved_bert_needs_nothing_else(tiny_bert, tmp_path):
    original = shutil.copytree(tiny_bert, tmp_path / "bert")
    tagger = train(NOTES, preset=small("bert-crf", epochs=2), bert=str(original))
    tagger.save(tmp_path / "model")
    shutil.rmtree(original)

    assert load_tagger(tmp_path / "model").tag(TEXTS) == tagger.tag(TEXTS)


@pytest.mark.parametrize("name", ["", "absent"])
def test_a_folder_with_no_bert_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"{tmp_path / name}: cannot load"):
        train(NOTES, "bert-crf", bert=str(tmp_path / name))


def test_a_bert_without_its_vocabulary_is_refused(tiny_bert, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(f"{tiny_bert}/{name}", tmp_path)
    with pytest.raises(InputError, match="its tokenizer has no vocabulary"):
        train(NOTES, "bert-crf", bert=str(tmp_path))


def test_the_default_bert_suits_the_language():
    assert default_bert(["查CT示无异常", "WBC正常"]) == CHINESE_BERT
    assert default_bert(["Náusea por cisplatino", "Mr 王 is well"]) == MULTILINGUAL_BERT
