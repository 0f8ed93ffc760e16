"""A real classifier, a real teacher and a real model server. They are downloaded on first use."""

import os
import sys
from dataclasses import replace

import pytest

from cqaal.corpus import Document, Span
from cqaal.demo.processes import LOOPBACK, LocalServer, free_port
from cqaal.labelstudio.label_config import config_for_labels
from cqaal.services.outside.choosing import set_sources
from cqaal.sources.catalogue import Sources
from tests.support.projects import NOTES, unlabelled

pytestmark = pytest.mark.slow

CLASSIFIER, SMALL_MODEL = "hf:dslim/bert-base-NER", "llm:HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_classifier_marks_the_first_task_until_the_project_s_own_model_is_better(
    backend, label_studio
):
    def answer(text):
        """People also mark the ward, of which the classifier knows nothing."""
        return Span(8, 19, "name"), Span(text.index("ward"), len(text) - 1, "place")

    project, ana = (
        label_studio.new_project(config_for_labels(["name", "place"])),
        label_studio.new_user("ana"),
    )
    options = "--team", backend.team_file(ana), "--source", CLASSIFIER, "--map", "PER=name"
    backend.run("connect", "--project", project, *options)
    backend.import_notes(
        project, [Document(str(n), f"Seen by Maria Lopez on ward {n}.") for n in range(20)]
    )
    backend.caught_up(project, lambda status: status.notes.queued)
    bench = backend.workbench(project, ana)
    for done in range(6):
        task = bench.next_task()
        assert done or task.shown == (Span(8, 19, "name"),)
        bench.submit(task, answer(task.text), 10)

    def is_beaten(status):
        return any(e.is_judged and e.lead < 0 for e in status.project.source_reports)

    backend.caught_up(project, is_beaten)
    task = bench.next_task()
    assert task.shown == answer(task.text)
    assert f"{CLASSIFIER}: not shown" in backend.run("status", "--project", project).stdout


def test_a_language_model_that_is_too_small_is_dropped(live, tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMALL_MODEL[4:]]
    command += ["--host", LOOPBACK, "--port", str(port)]
    with LocalServer("the model server", command, os.environ, port, tmp_path / "log") as server:
        settings = live.settings.model_copy(
            update={"llm_url": f"{server.url}/v1", "llm_timeout": 600}
        )
        live.services = replace(live.services, sources=Sources(settings))
        short = sorted((note for note in NOTES if note.spans), key=lambda note: len(note.text))
        live.add([*short[:9], *unlabelled(short[9:20])])
        set_sources(live.context, "maria", [SMALL_MODEL], ())
        while not any(each.is_judged for each in live.status.project.source_reports):
            live.catch_up()
            assert "server" not in (live.status.project.source_reports[0].error or "")
    (report,) = live.status.project.source_reports
    assert report.unanswered < report.notes
    assert report.lead <= 0


def test_roberta_gets_the_pieces_that_its_own_tokenizer_makes(tmp_path):
    import transformers

    from cqaal.taggers.bert import BertEncoder
    from cqaal.taggers.configs import ModelConfig
    from cqaal.taggers.tokenized import TokenizedNotes

    tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    tokenizer.save_pretrained(tmp_path)
    shape = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 12}
    transformers.RobertaModel(transformers.RobertaConfig(**shape)).save_pretrained(tmp_path)
    encoder = BertEncoder.pretrained(ModelConfig("bert-crf", window=16), str(tmp_path))
    text = "No haemoptysis, but a dry cough (mild)"

    pieces = encoder.inputs(TokenizedNotes([text]))

    assert pieces[pieces >= 0].tolist() == tokenizer(text, add_special_tokens=False).input_ids
