"""Entity taggers, their training and their files. Importing this loads no torch."""

from cqaal.taggers.api import load_tagger, train
from cqaal.taggers.configs import MODEL_NAMES, NGRAM_MODEL, Preset
from cqaal.taggers.cores import use_every_core
from cqaal.taggers.dictionary import Dictionary
from cqaal.taggers.gate import Comparison, compare_models
from cqaal.taggers.interface import LEARNER, Example, Prediction, Tagger
from cqaal.taggers.pre_annotation import Suggestions, suggest
from cqaal.taggers.stopping import Checkpoint, Validation

__all__ = [
    "LEARNER",
    "MODEL_NAMES",
    "NGRAM_MODEL",
    "Checkpoint",
    "Comparison",
    "Dictionary",
    "Example",
    "Prediction",
    "Preset",
    "Suggestions",
    "Tagger",
    "Validation",
    "compare_models",
    "load_tagger",
    "suggest",
    "train",
    "use_every_core",
]
