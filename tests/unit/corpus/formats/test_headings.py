import pytest

from cqaal.corpus.formats.headings import column_role

PATIENT = ["patient_id", "Patient No", "Patient No.", "PatientID", "person_id", "Pt #", "病案号"]


@pytest.mark.parametrize(
    ("role", "headings"),
    [
        ("group", PATIENT),
        ("id", ["id", "Note-ID", "编号"]),
        (None, ["text", "ward", "patient age", "outpatient", ""]),
    ],
)
def test_a_heading_names_the_id_the_patient_or_neither(role, headings):
    assert {column_role(heading) for heading in headings} == {role}
