from cqaal.corpus import Document
from cqaal.services.pre_annotation import predict_missing, prepared_for
from tests.support.findings import findings_project

TEXT = "okafor and Vex rang 617-555-0142 on 3/14/2021, and Dr Ana Ruiz in March."


def shown(project):
    project.add(
        [
            Document("1", "Name: Maria Okafor", group="p"),
            Document("2", TEXT, group="p", extra={"Surname": "Vex"}),
        ]
    )
    ready = prepared_for(project.context, [TEXT])
    spans = ready.display.shown(TEXT, predict_missing(project.context, ready, [TEXT])[TEXT]).spans
    return {TEXT[start:end]: label for start, end, label in spans}


def test_only_a_de_identification_project_is_pre_marked_by_the_layers_from_its_first_task(live):
    assert shown(findings_project(live, "deidentification")) == {
        **dict.fromkeys(["okafor", "Vex", "Ruiz"], "last-name"),
        "617-555-0142": "phone",
        "3/14/2021": "full-date",
        "Ana": "first-name",
        "March": "date-part",
    }
    assert shown(live) == {}
