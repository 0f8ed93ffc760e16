import pytest

from cqaal.errors import InputError
from cqaal.planning.amounts import parse_number
from cqaal.planning.team import Annotator, Team
from cqaal.planning.team_file import read_team
from cqaal.planning.term_list import read_terms
from tests.support.corpus_files import save, workbook

TOML = """currency = "EUR"
budget = 2000  # for the pilot

[[annotator]]
name = "José Muñoz"
hourly_rate = 18.5
capacity = 40

[[annotator]]
name = "bo@example.org"
per_task = 1.5
"""
PEOPLE = (Annotator("José Muñoz", 18.5, capacity=40), Annotator("bo@example.org", per_task=1.5))
TERMS = {"náusea": "symptom", "pain, chest": "symptom", "aspirin": "treatment"}
TABS = "".join(f"{term}\t{label}\n" for term, label in TERMS.items())


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        *((text, 1.5) for text in ("1.5", "1,5", " 1,50 ", "１，５", "€1.5", "1,5 €", "15e-1")),
        *((text, 1200.5) for text in ("1,200.50", "1.200,50", "1\xa0200,5", "1'200.5", "1200,500")),
        *[("1.000.000", 1e6), ("2 000", 2000), ("0,125", 0.125), (",5", 0.5), ("0", 0)],
    ],
)
def test_a_number_is_read_as_typed_in_any_country(typed, number):
    assert parse_number(typed) == number


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("1,234", "ambiguous; write 1234 or 1.2340"),
        ("2.000", "ambiguous; write 2000 or 2$"),
        ("-5", "negative"),
        *(
            (text, "not a number")
            for text in ("", "nan", "inf", "1e999", "1,2,3", "1 5", "5k", "2$5")
        ),
    ],
)
def test_a_doubtful_number_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        parse_number(typed)


@pytest.mark.parametrize(
    "content",
    [
        *(TOML.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "windows-1252")),
        TOML.replace("\n", "\r\n"),
        TOML.replace("\n", "\r"),
        TOML.replace("18.5", "18,5").replace("1.5", '"1,50"').replace("2000", "2.000,00"),
        TOML.replace("2000", "2_000.00").replace("40", "40.0"),
        TOML.replace("annotator", "Annotator").replace("hourly_rate", "Hourly-Rate"),
        TOML.replace('"EUR"', "“EUR”").replace(" = ", "\xa0= "),
    ],
    ids=range(10),
)
def test_a_team_is_read_however_it_was_saved(content, tmp_path):
    assert read_team(save(tmp_path, {"team.toml": content})) == Team(PEOPLE, 2000, "EUR")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TOML.replace("capacity", "capcity"), "annotator 1: unknown key 'capcity'; use capacity"),
        (TOML + "budget = 5", "annotator 2: .*belongs above the first"),
        (TOML + "hourly_rate = 5", "annotator 2: .*not both"),
        (TOML.replace("per_task = 1.5", ""), "annotator 2: 'bo@example.org' needs either"),
        (TOML.replace("bo@example.org", "JOSÉ MUÑOZ"), "annotator 2: .*twice"),
        (TOML.replace("18.5", "-18.5"), "hourly_rate: .*negative"),
        (TOML.replace("18.5", "nan"), "hourly_rate: .*not a number"),
        (TOML.replace("18.5", "true"), "hourly_rate: .*not a number"),
        (TOML.replace("40", "2.5"), "whole number"),
        (TOML.replace("2000", "2.000"), "budget: '2.000' is ambiguous"),
        (TOML.replace('"EUR"', "EUR"), "not valid TOML.*line 1"),
        ("a = " + "[" * 5_000, "nested too deeply"),
        ("annotator = [1]", "must be an"),
        ("", "there is no"),
        (TOML.replace('name = "bo@example.org"', ""), "annotator 2, name: is missing"),
        (TOML.replace("bo@example.org", " "), "annotator 2, name: is empty"),
        (TOML.replace('"EUR"', "978"), "currency: must be text in quotes"),
        (TOML + "Per-Task = 2", "annotator 2: a key is there twice"),
        (b"# \x81\xff", "save it as UTF-8"),
    ],
    ids=range(19),
)
def test_a_bad_team_is_refused_with_its_place(content, message, tmp_path):
    with pytest.raises(InputError, match=rf"^ours\.toml.*{message}"):
        read_team(save(tmp_path, {"upload": content}), "ours.toml")


@pytest.mark.parametrize(
    "content",
    [
        TABS,
        TABS.encode("utf-16"),
        TABS.replace("\t", " ; ").replace("\n", "\r\n\r\n").encode("windows-1252"),
        f"# from the pharmacy\n{TABS}náusea\tSymptom",
        'Our terms\n\nLabel,TERM,by\nsymptom,náusea,Ana\nsymptom,"pain, chest"\ntreatment,aspirin,',
        workbook(about=[["Our terms"]], terms=[["Term", "Type"], *TERMS.items()]),
        workbook(terms=TERMS.items()),
    ],
    ids=range(7),
)
def test_a_term_list_is_read_however_it_was_saved(content, tmp_path):
    assert read_terms(save(tmp_path, {"terms": content})).labels == TERMS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABS + "fever\n", "line 4: expected a term"),
        (TABS + "aspirin\tsymptom\n", "line 4: the term is both 'treatment' and 'symptom'"),
        ("cough,symptom\npain,chest,symptom\n", "line 2: has more cells"),
        ("term,label\ncough,symptom\npain,chest,symptom\n", "line 3: has more cells"),
        ("term,label\n", "holds no terms"),
    ],
)
def test_a_bad_term_list_is_refused_with_its_place(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_terms(save(tmp_path, {"terms.csv": content}))


@pytest.mark.parametrize(
    "content",
    [
        "term,label,code\nfever,symptom,\ncold\0,,J00\0\ncold,,007\n",
        "编码\t术语\t标签\n\tfever\tsymptom\nJ00\tcold\n007\tcold".encode("utf-16"),
        workbook(
            terms=[
                ["ICD-10", "Name", "Type"],
                ["", "fever", "symptom"],
                ["J00", "cold"],
                ["007", "cold"],
            ]
        ),
    ],
    ids=range(3),
)
def test_a_term_may_have_several_codes_and_then_needs_no_label(content, tmp_path):
    labels, coded = read_terms(save(tmp_path, {"terms": content}))
    assert (labels, coded) == ({"fever": "symptom"}, [("cold", "", "J00"), ("cold", "", "007")])
