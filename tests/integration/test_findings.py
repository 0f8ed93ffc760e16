"""Every kind of control, through a real Label Studio."""

import json

from cqaal.corpus import Document
from cqaal.corpus.formats import read_corpus
from cqaal.labelstudio.label_config import parse_label_config
from cqaal.labelstudio.results import read_findings
from tests.support.findings import EVERY_CONTROL, EVERY_PART, TEXT


def test_every_part_is_pre_marked_or_kept_and_goes_back_in(backend, label_studio, tmp_path):
    project, ana = label_studio.new_project(EVERY_CONTROL), label_studio.new_user("ana")
    (tmp_path / "terms.csv").write_text("term,label,code\nchest pain,Problem,R07\n")
    options = "--team", backend.team_file(ana), "--terms", tmp_path / "terms.csv"
    said = backend.run("connect", "--project", project, *options).stderr
    assert "entities (problem, body); assertion; icd10; relations (site)." in said
    assert "Only kept and exported: remark; legibility; entities in several parts." in said
    backend.import_notes(project, [Document("n", TEXT)])
    backend.caught_up(project, lambda status: status.published and status.notes.queued)

    bench = backend.workbench(project, ana)
    task = bench.next_task()
    shown = label_studio.tasks(project)[0]["predictions"][-1]["result"]
    values = [each["value"][each["type"]] for each in shown]
    assert values == [["problem"], ["absent"], [["Signs", "R07"]]]
    bench.submit(task, EVERY_PART, 30)
    backend.caught_up(project, lambda status: status.notes.annotated)

    file = tmp_path / "export.json"
    backend.run("export", "--project", project, "--to", "label-studio", "--out", file)
    other = label_studio.new_project(EVERY_CONTROL)
    label_studio.api.post(f"api/projects/{other}/import", json.loads(file.read_text()))
    (imported,) = label_studio.tasks(other)[0]["predictions"]
    assert read_findings(imported["result"], TEXT, parse_label_config(EVERY_CONTROL)) == EVERY_PART

    file.write_text(json.dumps(label_studio.api.get(f"api/projects/{project}/export")))
    assert [*read_corpus(file)[0].opinions.values()] == [EVERY_PART]
