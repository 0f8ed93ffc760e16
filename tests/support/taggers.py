"""Small things to train taggers on, and a BERT that is too small to know anything."""

import re
import string
from dataclasses import replace

from cqaal.corpus import Span
from cqaal.taggers import Example
from cqaal.taggers.configs import preset_config


def marked(note, **fields):
    """The example that `no [fever|symptom] today` stands for."""
    text, spans = "", []
    for plain, mention, label in re.findall(r"([^\[]*)(?:\[([^|]*)\|([^\]]*)\])?", note):
        text += plain + mention
        if label:
            spans.append(Span(len(text) - len(mention), len(text), label))
    return Example(text, tuple(spans), **fields)


def save_tiny_bert(folder, characters):
    """A BERT with random weights, whose pieces are these characters and the Latin letters."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({*characters, *letters})]
    pieces += [f"##{letter}" for letter in letters]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    shape = {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    torch.manual_seed(0)
    bert = BertModel(BertConfig(vocab_size=len(pieces), hidden_dropout_prob=0, **shape))
    bert.embeddings.word_embeddings.weight.data *= 50  # or it learns places sooner than words
    bert.save_pretrained(folder)
    return str(folder)


def small(model, preset="default", **changes):
    """The model's training config, shrunk to learn a few short notes in a moment."""
    config = preset_config(model, preset)
    model_config = replace(config.model_config, window=24, embedding=16, hidden=16)
    quick = {
        "epochs": 30,
        "min_steps": 0,
        "learning_rate": 0.03,
        "bert_learning_rate": 0.01,
        "dropout": 0.0,
        "tuned_decoding": config.tuned_decoding and model != "bert-crf",  # too weak for a penalty
    }
    return replace(config, model_config=model_config, **quick | changes)
