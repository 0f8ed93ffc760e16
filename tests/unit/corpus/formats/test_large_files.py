"""Bad records, named columns, gzip and shards."""

import datetime
import gzip
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cqaal.corpus.formats import ReadOptions, Summary
from cqaal.corpus.formats.ids import UniqueIds
from cqaal.corpus.formats.shards import shards_of
from cqaal.errors import BadRecordsError, InputError
from tests.support.corpus_files import json_lines, read, save, table

A, B = (json_lines({"id": name, "text": "Gout"}).encode() for name in "ab")
WITH_TWO_BAD = {
    "json": ({"a.jsonl": A + b'{"text": "cut sho\n' + b'{"text": 5}\n' + B}, ["line 2", "line 3"]),
    "bytes": ({"a.jsonl": A + b'{"text": "\xff"}\n' * 2 + B}, ["line 2", "line 3"]),
    "csv": ({"a.csv": 'id,text\na,Gout\nx,1,2\ny,"a"b\nb,Gout\n'}, ["line 3", "line 4"]),
    "brat": (
        {f"{n}.txt": "Gout" for n in "abcd"} | dict.fromkeys(["c.ann", "d.ann"], "T1\tx 0 3\tflu"),
        ["c.ann", "d.ann"],
    ),
}


@pytest.mark.parametrize(("files", "places"), WITH_TWO_BAD.values(), ids=WITH_TWO_BAD)
def test_every_bad_record_is_named_and_the_rest_can_be_read(tmp_path, files, places):
    path = save(tmp_path, files)
    with pytest.raises(BadRecordsError) as refusal:
        read(path, encoding="utf-8")
    problems = refusal.value.problems
    assert all(place in problem for place, problem in zip(places, problems, strict=True))
    assert refusal.value.has_good_records
    assert [note.id for note in read(path, encoding="utf-8", skip_bad_records=True)[0]] == [
        "a",
        "b",
    ]


ROW = {"ROW_ID": "1", "SUBJECT_ID": "9", "Visit": "v7", "Bed": "b2", "TEXT": "Gout"}


@pytest.mark.parametrize(
    "files",
    [{"a.csv": table(ROW, ROW.values())}, {"a.jsonl.gz": gzip.compress(json_lines(ROW).encode())}],
    ids=["csv", "gzip"],
)
def test_the_id_and_the_patient_are_found_or_named(tmp_path, files):
    path = save(tmp_path, files)
    assert [(n.id, n.group) for n in read(path)[0]] == [("1", "9")]
    (note,), _ = read(path, id_column="visit", group_column="Bed")
    assert (note.id, note.group, note.extra["ROW_ID"]) == ("v7", "b2", "1")
    with pytest.raises(InputError, match="'Ward'"):
        read(path, group_column="Ward")


def test_a_gzip_file_that_is_cut_short_or_too_large_is_refused(tmp_path):
    packed = gzip.compress(A * 1000)
    with pytest.raises(InputError, match="cut short"):
        read(save(tmp_path, {"a.jsonl.gz": packed[:-10]}))
    with pytest.raises(InputError, match="over the limit"):
        read(save(tmp_path, {"a.jsonl.gz": packed}), most_unpacked=1000)


def test_labels_can_be_renamed_or_dropped(tmp_path):
    path = save(
        tmp_path, {"a.jsonl": json_lines({"text": "ab", "spans": [[0, 1, "X"], [1, 2, "y"]]})}
    )
    assert read(path, relabel={"x": "new", "y": "-"})[0][0].spans == ((0, 1, "new"),)


def test_hidden_rows_are_remarked_on(tmp_path):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (["text", "patient"], ["Gout", 1], ["Flu", 2]):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(stream)
    assert read(save(tmp_path, {"a.xlsx": stream.getvalue()}))[1] == {"HIDDEN_ROWS": 1}


def test_a_warehouses_parquet_file_has_dates_bytes_and_gaps(tmp_path):
    columns = {"note_id": [5, 6], "person_id": [9, 9], "note_text": [b"Gout", None]}
    pq.write_table(pa.table(columns | {"day": [datetime.date(2020, 1, 2)] * 2}), tmp_path / "a")
    (note,), rules = read(tmp_path / "a")
    assert (note.id, note.group, note.text, note.extra["day"]) == ("5", "9", "Gout", "2020-01-02")
    assert rules == {"NO_TEXT": 1}


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet", "a.csv.gz", "parts/a.jsonl"])
def test_shards_hold_what_one_reading_gives(tmp_path, name):
    rows = [{"id": str(n % 45), "text": f'头 "{n % 50}",\r\nfine'} for n in range(60)]
    content = (
        table(rows[0], *(row.values() for row in rows)) if "csv" in name else json_lines(*rows)
    )
    content = content.encode("utf-8-sig")
    path = save(tmp_path, {name: gzip.compress(content) if "gz" in name else content})
    if "parquet" in name:
        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=25)
    path = path.parent if "parts" in name else path
    shards, ids = list(shards_of(path, ReadOptions(), Summary(), size=300)), UniqueIds(Summary())
    found = [(ids(identity), note.text) for shard in shards for identity, note in shard(Summary())]
    assert found == [(note.id, note.text) for note in read(path)[0]]
    assert len(shards) > 3
    if "gz" not in name:  # the notes themselves are not sent
        assert "头" not in repr(shards)


def test_a_shard_names_a_bad_record_by_its_line_in_the_whole_file(tmp_path):
    path, summary = save(tmp_path, {"a.jsonl": A * 40 + b"{oops\n" + B}), Summary()
    for shard in shards_of(path, ReadOptions(), Summary(), size=100):
        shard(summary)
    assert [problem.split(": ")[0] for problem in summary.bad_records] == [f"{path}, line 41"]
