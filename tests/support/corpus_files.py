"""Invented notes as each tool would save them, written without our own writers."""

import csv
import io
import json
import zipfile
from xml.sax.saxutils import escape

import openpyxl

from cqaal.corpus.formats import ReadOptions, Summary, read_corpus


def save(folder, files, encoding="utf-8"):
    """Write `{name: text or bytes}`, and return the one file or else the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(
            content.encode(encoding) if isinstance(content, str) else content
        )
    return folder / next(iter(files)) if len(files) == 1 else folder


def read(path, **options):
    """The notes, and how often each rule was applied."""
    summary = Summary()
    notes = read_corpus(path, ReadOptions(**options), summary)
    return notes, {rule.name: count for rule, count in summary.counts.items()}


def json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def table(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    repo = openpyxl.Workbook()
    repo.remove(repo.active)
    for title, rows in sheets.items():
        sheet = repo.create_sheet(title)
        for row in rows:
            sheet.append(row)
    stream = io.BytesIO()
    repo.save(stream)
    return stream.getvalue()


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def region(start, end, label, text=None):
    return {"start": start, "end": end, "labels": [label]} | ({"text": text} if text else {})


def annotation(*regions, **keys):
    results = [
        {"from_name": "label", "to_name": "text", "type": "labels", "value": r} for r in regions
    ]
    return {"result": results, **keys}


def in_xml(text):
    return escape(text, {"\r": "&#13;"})


def bioc_xml(text, marks):
    annotations = "".join(
        f'<annotation id="{s}"><infon key="type">{label}</infon>'
        f'<location offset="{s}" length="{e - s}"/><text>{in_xml(mention)}</text></annotation>'
        for s, e, label, mention in marks
    )
    passage = f"<passage><offset>0</offset><text>{in_xml(text)}</text>{annotations}</passage>"
    return f"<collection><document><id>1</id>{passage}</document></collection>"


def bioc_json(text, marks):
    annotations = [
        {"id": "1", "infons": {"type": t}, "text": m, "locations": [{"offset": s, "length": e - s}]}
        for s, e, t, m in marks
    ]
    passage = {"offset": 0, "infons": {}, "text": text, "sentences": [], "relations": []}
    document = {"id": "1", "infons": {}, "passages": [passage | {"annotations": annotations}]}
    return {"source": "invented", "documents": [document]}


def labelled_samples(text, spans):
    """One note with a trusted answer, in every format that has offsets."""
    marks = [(start, end, label, text[start:end]) for start, end, label in spans]
    regions = [region(*mark) for mark in marks]
    task = {
        "id": 1,
        "data": {"text": text},
        "annotations": [annotation(*regions, ground_truth=True)],
    }
    entities = [{"start_offset": s, "end_offset": e, "label": label} for s, e, label in spans]
    positions = [{"start_pos": s, "end_pos": e, "label_type": label} for s, e, label in spans]
    objects = [{"start": s, "end": e, "label": label} for s, e, label in spans]
    inclusive = [{"start_idx": s, "end_idx": e - 1, "type": t, "entity": m} for s, e, t, m in marks]
    return {
        "jsonl": {"notes.jsonl": json_lines({"text": text, "spans": spans})},
        "label-studio": {"export.json": json.dumps([task], ensure_ascii=False, indent=2)},
        "json-min": {
            "min.json": json.dumps([{"text": text, "label": regions}], ensure_ascii=False)
        },
        "doccano": {"all.jsonl": json_lines({"text": text, "label": spans})},
        "doccano-relations": {"all.jsonl": json_lines({"text": text, "entities": entities})},
        "ccks-lines": {"task1.txt": json_lines({"originalText": text, "entities": positions})},
        "bioc": {"c.xml": bioc_xml(text, marks)},
        "bioc-json": {"c.json": json.dumps(bioc_json(text, marks), ensure_ascii=False)},
        "i2b2": {
            "n.xml": f"<deIdi2b2><TEXT>{in_xml(text)}</TEXT><TAGS>"
            + "".join(f'<X start="{s}" end="{e}" TYPE="{label}"/>' for s, e, label in spans)
            + "</TAGS></deIdi2b2>"
        },
        "prodigy": {"p.jsonl": json_lines({"text": text, "spans": objects, "answer": "accept"})},
        "spacy-pairs": {"s.json": json.dumps([[text, {"entities": spans}]], ensure_ascii=False)},
        "spacy-doc": {"s.json": json_lines({"text": text, "ents": objects, "tokens": []})},
        "cmeee": {"c.json": json_lines({"text": text, "entities": inclusive})},
        "csv": {"notes.csv": table(["text", "spans"], [text, json.dumps(spans)])},
        "brat": {
            "n1.txt": text,
            "n1.ann": "".join(f"T{s}\t{label} {s} {e}\t{m}\n" for s, e, label, m in marks),
        },
        "ccks": {
            "a/n-1.txtoriginal.txt": text,
            "a/n-1.txt": "".join(f"{m}\t{s}\t{e - 1}\t{label}\r\n" for s, e, label, m in marks),
        },
    }


LABELLED_FORMATS = list(labelled_samples("", []))
