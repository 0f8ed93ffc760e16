"""What is particular to each tool's files. `test_round_trips` has what they all must do."""

import base64
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cqaal.corpus import Span
from cqaal.errors import InputError
from tests.support.corpus_files import json_lines, read, region, save, zipped

GOUT = (Span(0, 4, "disease"),)


def only(tmp_path, files, **options):
    (note,), _ = read(save(tmp_path, files), **options)
    return note


def test_pubtator_joins_title_and_abstract_and_names_mesh(tmp_path):
    lines = "7|t|Gout now.\r\n7|a|No asthma.\r\n7\t0\t4\tGout\tDisease\tD006073|OMIM:1\r\n"
    lines += "7\t13\t19\tasthma\tDisease\t-1\r\n7\tCID\tD1\tD2\r\n\r\n8|t|Well.\r\n8|a|\r\n"
    (first, second), rules = read(save(tmp_path, {"a.txt": lines}))
    assert first.text == "Gout now. No asthma."
    assert [e.codes for e in first.answer.entities] == [("MESH:D006073", "OMIM:1"), ()]
    assert (second.text, second.spans, rules) == ("Well.", (), {"NOT_A_SPAN": 1})


@pytest.mark.parametrize(("start", "text"), [(5, "Now. Gout."), (6, "Now.  Gout.")])
def test_a_space_after_a_pubtator_title_counts_only_if_the_offsets_do(tmp_path, start, text):
    lines = f"7|t|Now. \n7|a|Gout.\n7\t{start}\t{start + 4}\tGout\tdisease\t-\n"
    note = only(tmp_path, {"a.txt": lines})
    assert (note.text, note.spans) == (text, (Span(start, start + 4, "disease"),))


def test_an_empty_xml_file_is_not_called_another_kind(tmp_path):
    with pytest.raises(InputError, match=r"a\.xml: holds no notes"):
        only(tmp_path, {"a.xml": ""})


def test_bioc_passages_keep_their_offsets_even_in_bytes(tmp_path):
    xml = """<collection><document><id>1</id>
    <passage><offset>0</offset><text>Náusea</text></passage>
    <passage><offset>8</offset><text>é gout</text><annotation id="a"><infon key="type">d</infon>
    <location offset="11" length="4"/><text>gout</text></annotation></passage>
    </document></collection>"""
    note = only(tmp_path, {"a.xml": xml})
    assert [note.text[start:end] for start, end, _ in note.spans] == ["gout"]


def test_i2b2_xml_has_patients_attributes_and_links_and_outranks_its_txt(tmp_path):
    xml = """<Clinical><TEXT><![CDATA[Gout in May]]></TEXT><TAGS>
    <EVENT id="E0" start="0" end="4" text="Gout" polarity="NEG" type="PROBLEM"/>
    <TIMEX3 id="T0" spans="8~11" text="May"/><TLINK id="L0" fromID="E0" toID="T0" type="OVERLAP"/>
    <SMOKER met="not met"/></TAGS></Clinical>"""
    note = only(tmp_path, {"220-01.xml": xml, "220-01.txt": "Gout in May"})
    assert (note.group, note.spans) == ("220", ((0, 4, "PROBLEM"), (8, 11, "TIMEX3")))
    assert note.answer.entities[0].attributes == {"polarity": "NEG"}
    assert [each.label for each in note.answer.relations] == ["OVERLAP"]
    assert note.answer.note_attributes == {"SMOKER": "not met"}


def test_i2b2_concepts_are_found_in_their_own_folders(tmp_path):
    gout, drug = 'c="acute gout" 2:1 2:2', 'c="colchicine" 3:0 3:0'
    files = {
        "txt/a.txt": "Plan :\r\nNo  Acute gout .\r\nColchicine",
        "concept/a.con": f'{gout}||t="problem"\n{drug}||t="treatment"\n',
        "ast/a.ast": f'{gout}||t="problem"||a="absent"\n',
        "rel/a.rel": f'{drug}||r="TrAP"||{gout}\n',
    }
    note = only(tmp_path, files)
    problem, treatment = note.answer.entities
    assert (problem.words(note.text), problem.attributes) == ("Acute gout", {"assertion": "absent"})
    assert note.answer.relations == ((treatment.mention, problem.mention, "TrAP"),)


def inception(*spans):
    from cassis import Cas, TypeSystem

    types = TypeSystem()
    finding, link = map(types.create_type, ("webanno.custom.Finding", "webanno.custom.Link"))
    for name in ("value", "assertion"):
        types.create_feature(finding, name, "uima.cas.String")
    for name in ("Governor", "Dependent"):
        types.create_feature(link, name, finding)
    cas = Cas(types, sofa_string="🤒 gout, pain")
    made = [finding(begin=a, end=b, value="disease", assertion="absent") for a, b in spans]
    cas.add_all(made + [link(begin=2, end=6, Governor=made[0], Dependent=e) for e in made[1:]])
    return {"a.xmi": cas.to_xmi(), "TypeSystem.xml": types.to_xml()}


def test_xmi_is_read_with_its_type_system_and_counts_utf16(tmp_path):
    files = inception((2, 6), (8, 12))
    assert 'begin="3"' in files["a.xmi"]
    (note,), _ = read(save(tmp_path, files) / "a.xmi")
    assert note.spans == ((2, 6, "disease"), (8, 12, "disease"))
    assert note.answer.entities[0].attributes == {"assertion": "absent"}
    assert [each.label for each in note.answer.relations] == ["Link"]
    (tmp_path / "TypeSystem.xml").unlink()
    with pytest.raises(InputError, match=r"need the TypeSystem\.xml"):
        read(tmp_path / "a.xmi")


def test_an_inception_project_has_annotators_and_a_curator(tmp_path):
    project = {
        "source/n.txt": "🤒 gout, pain",
        "annotation/n.txt/ana.zip": zipped(inception((2, 6), (8, 12))),
        "annotation/n.txt/INITIAL_CAS.zip": zipped(inception()),
        "curation/n.txt/CURATION_USER.zip": zipped(inception((2, 6))),
    }
    note = only(tmp_path, {"project.zip": zipped(project)})
    assert (len(note.spans), {name: len(s) for name, s in note.annotations.items()}) == (
        1,
        {"ana": 2},
    )


def test_prodigy_joins_people_and_trusts_only_what_they_accepted(tmp_path):
    span = {"start": 0, "end": 4, "label": "disease"}
    ana, bo = {"_annotator_id": "ana", "answer": "accept"}, {"_annotator_id": "bo"}
    lines = json_lines(
        {"text": "Gout now", "spans": [span]} | ana,
        {"text": "Cold room", "spans": [span], "answer": "reject"} | bo,
        {"text": "Gout now", "spans": [span | {"answer": "reject"}], "answer": "accept"} | bo,
        {"text": "Gout, flu", "spans": [span], "_view_id": "ner"} | ana,
        {"text": "Parking"} | ana,
    )
    notes, _ = read(save(tmp_path, {"a.jsonl": lines}))
    assert [n.annotations for n in notes] == [{"ana": GOUT, "bo": ()}, {}, {}, {"ana": ()}]
    assert {note.spans for note in notes} == {None}


def test_doccano_has_a_file_for_each_person(tmp_path):
    note = {"id": 7, "text": "Gout now"}
    files = {"admin.jsonl": [], "ana.jsonl": GOUT, "bo.jsonl": [(0, 8, "disease")]}
    found = only(tmp_path, {name: json_lines(note | {"label": s}) for name, s in files.items()})
    assert (found.spans, found.annotations) == (None, {"ana": GOUT, "bo": ((0, 8, "disease"),)})


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("🤒🤒 fever now", 5),
        ("🤒🤒 fever now", 3),
        ("a\r\n\r\nfever now", 3),
        ("a\r\n\r\nfever now", 5),
    ],
)
def test_doccano_counts_as_a_browser_unless_the_words_say_otherwise(tmp_path, text, start):
    note = only(
        tmp_path, {"a.jsonl": json_lines({"text": text, "label": [[start, start + 5, "s"]]})}
    )
    assert [text[a:b] for a, b, _ in note.spans] == ["fever"]


def test_both_versions_of_cmeee_are_read(tmp_path):
    ends = [{"start_idx": 2, "end_idx": end, "type": "sym", "entity": "咳嗽"} for end in (3, 4)]
    notes, _ = read(
        save(
            tmp_path,
            {"a.json": json.dumps([{"text": "夜间咳嗽。", "entities": [e]} for e in ends])},
        )
    )
    assert [note.spans for note in notes] == [((2, 4, "sym"),)] * 2


def test_token_rows_need_the_names_of_their_tags(tmp_path):
    row = {"tokens": ["Gout", "flared"], "ner_tags": [1, 0]}
    with pytest.raises(InputError, match="save the data set as Parquet"):
        only(tmp_path, {"a.jsonl": json_lines(row)})
    features = {"ner_tags": {"feature": {"names": ["O", "B-disease"]}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.Table.from_pylist([row], metadata=metadata), tmp_path / "a.parquet")
    (note,), _ = read(tmp_path / "a.parquet")
    assert (note.text, note.spans) == ("Gout flared", GOUT)


def test_spacys_old_training_files_and_pairs_in_lines(tmp_path):
    tokens = [{"orth": "Gout", "ner": "U-disease"}, {"orth": "!", "ner": "O"}]
    old = [{"id": 0, "paragraphs": [{"raw": "Gout!", "sentences": [{"tokens": tokens}]}]}]
    pairs = json_lines(["Gout!", {"entities": GOUT}], ["Well", {"entities": []}])
    notes, _ = read(save(tmp_path, {"a.json": json.dumps(old), "b.jsonl": pairs}))
    assert [(n.text, n.spans) for n in notes] == [("Gout!", GOUT), ("Gout!", GOUT), ("Well", ())]


def test_fhir_gives_the_plain_text_of_documents_that_stand(tmp_path):
    def document(kind, **keys):
        data = base64.b64encode("Náusea".encode("latin-1")).decode()
        content = [{"attachment": {"contentType": kind, "data": data}}]
        about = {"id": "d", "subject": {"reference": "Patient/p1"}, "content": content}
        return {"resource": {"resourceType": "DocumentReference"} | about | keys}

    latin = "text/plain; charset=ISO-8859-1"
    entries = [
        document(latin),
        document(latin, status="entered-in-error"),
        document("application/pdf"),
    ]
    path = save(tmp_path, {"a.json": json.dumps({"resourceType": "Bundle", "entry": entries})})
    with pytest.raises(InputError, match="item 3: no attachment has the type text/plain"):
        read(path)
    (note,), rules = read(path, skip_bad_records=True)
    assert (note.id, note.text, note.group, rules) == ("d", "Náusea", "p1", {"OTHER_RESOURCES": 1})


def test_json_min_keeps_each_control_on_its_own_text(tmp_path):
    row = {"text": "Gout now", "reply": "No rash", "a": [region(0, 4, "disease", "Gout")]}
    path = save(tmp_path, {"a.json": json.dumps([row | {"b": [region(3, 7, "symptom", "rash")]}])})
    assert read(path)[0][0].spans == GOUT
    assert read(path, text_column="reply")[0][0].spans == ((3, 7, "symptom"),)


def test_label_studios_conll_may_have_a_space_in_a_label(tmp_path):
    lines = "-DOCSTART- -X- O\nLeft -X- _ B-Body part\nknee -X- _ I-Body part\nok -X- _ O\n"
    assert only(tmp_path, {"a.conll": lines}).spans == ((0, 9, "Body part"),)


def test_conll_u_has_words_of_several_tokens(tmp_path):
    rows = [
        ("1", "Mal", "NER=B-x"),
        ("2-3", "del", "_"),
        ("2", "de", "NER=I-x"),
        ("3", "el", "NER=I-x"),
    ]
    rows += [("4", "pie", "NER=I-x|SpaceAfter=No"), ("4.1", "es", "_"), ("5", ".", "_")]
    lines = "".join("\t".join([n, form, *"_" * 7, misc]) + "\n" for n, form, misc in rows)
    assert only(tmp_path, {"a.conllu": f"# text = Mal del pie.\n{lines}"}).spans == ((0, 11, "x"),)


TASK = {"data": {"text": "/data/upload/4/letter.txt"}, "annotations": [{"result": []}]}
UNREADABLE = {
    "WebAnno TSV": {"a.tsv": "#FORMAT=WebAnno TSV 3.3\n#Text=Gout\n1-1\t0-4\tGout\tdisease\n"},
    "UIMA CAS JSON": {"a.json": '{"%TYPES": {}, "%FEATURE_STRUCTURES": []}'},
    "Knowtator XML": {"a.txt": "Gout", "a.txt.knowtator.xml": '<annotations textSource="a.txt"/>'},
    r"a\.a1: holds annotations": {"a.txt": "Gout", "a.a1": "T1\tdisease 0 4\tGout"},
    r"a\.json: holds annotations": {"a.txt": "Gout", "a.json": '[{"begin": 0, "end": 4}]'},
    "XML of a kind": {"a.txt": "<ROOT><RECORD><PHI TYPE='x'>Ana</PHI></RECORD></ROOT>"},
    "'mentions' holds annotations": {
        "a.jsonl": json_lines({"text": "Gout", "mentions": [{"begin": 0, "category": "disease"}]})
    },
    "address of the note's file": {"a.json": json.dumps([TASK])},
    "declares entities": {"a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a><TEXT>&b;</TEXT><TAGS/></a>'},
}


@pytest.mark.parametrize(("name", "files"), UNREADABLE.items(), ids=UNREADABLE)
def test_annotations_that_cannot_be_read_are_refused_by_name(tmp_path, name, files):
    with pytest.raises(InputError, match=name):
        read(save(tmp_path, files))


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("cqaal.extras.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[parquet\]'"):
        read(save(tmp_path, {"a.parquet": b"PAR1", "b.parquet": b"PAR1"}), skip_bad_records=True)
