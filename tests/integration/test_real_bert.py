"""The real Chinese BERT, fine-tuned for a moment. It is downloaded on first use."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from cqaal.taggers import train
from cqaal.taggers.configs import preset_config
from tests.support.taggers import marked

pytestmark = pytest.mark.slow

NOTES = [
    "无[发热|symptom]，有[咳嗽|symptom]",
    "有[头痛|symptom]，无[恶心|symptom]",
    "🤒 查[CT|exam]，𠮷 [MRI|exam]\r\n有[发热|symptom]",
    "患者今日入院。",
]


def test_it_learns_exact_offsets_and_loads_with_no_network_or_cache(tmp_path):
    examples = list(map(marked, NOTES))
    # Without the n-gram part, which could learn these notes alone.
    config = replace(preset_config("bert-crf", "default"), ngram_share=0, frozen_share=0.85)
    train(examples, preset=config, epochs=20).save(tmp_path / "model")
    texts = [*(example.text for example in examples), "有咳嗽"]
    (tmp_path / "notes.jsonl").write_text(
        "".join(json.dumps({"text": text}) + "\n" for text in texts)
    )

    output = subprocess.check_output(
        [
            sys.executable,
            "-m",
            "cqaal",
            "tag",
            tmp_path / "notes.jsonl",
            "--model",
            tmp_path / "model",
        ],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")},
    )

    *seen, unseen = (
        [tuple(span) for span in json.loads(line)["spans"]] for line in output.splitlines()
    )
    assert seen == [list(example.spans) for example in examples]
    assert unseen == [(1, 3, "symptom")]
