import datetime

import pytest

from cqaal.corpus.formats import read_corpus
from cqaal.errors import InputError
from tests.support.corpus_files import read, save, table, workbook

HEADER = ["id", "text", "patient"]
ROWS = [["1", 'Náusea; "leve", sin\nfiebre ', "p1"], ["2", "Dry cough", "p2"]]
PLAIN = table(HEADER, *ROWS)
SAVED = {
    "semicolons.csv": table(HEADER, *ROWS, delimiter=";"),
    "tabs.csv": table(HEADER, *ROWS, delimiter="\t"),
    "bars.dat": table(HEADER, *ROWS, delimiter="|"),
    "unicode text.txt": table(HEADER, *ROWS, delimiter="\t").encode("utf-16"),
    "old mac.CSV": table(HEADER, *ROWS, lineterminator="\r", quoting=1),
    "separator line.csv": "sep=;\n" + table(HEADER, *ROWS, delimiter=";"),
    "title.csv": "Notes\n\nExported by:,Ana\n" + PLAIN,
    "blank rows.csv": table(HEADER, ROWS[0], [], ["", " ", ""], ROWS[1], ["", "", ""]),
    "other names.csv": table([" Note_ID", "NOTE TEXT ", "Patient-ID"], *ROWS),
    "chinese.csv": table(["编号", "病历内容", "住院号"], *ROWS).encode("gb18030"),
    "reversed.csv": table(*(row[::-1] for row in [HEADER, *ROWS])),
    "empty column.csv": table(*([*row, ""] for row in [HEADER, *ROWS])),
    "joined.csv": table(HEADER, ROWS[0], HEADER, ROWS[1]),
    "footer.csv": PLAIN + "(2 rows)\n",
    "spaced.csv": 'id, text, patient\n1, "Náusea; ""leve"", sin\nfiebre ", p1\n2, Dry cough, p2',
    "book.XLSX": workbook(a=[["Notes"], [], HEADER, [1.0, *ROWS[0][1:]], [], [2, *ROWS[1][1:]]]),
    "sheets.xlsx": workbook(
        about=[["Notes"], ["Ward 3"]], a=[HEADER, ROWS[0]], b=[HEADER, ROWS[1]]
    ),
    "misnamed.csv": workbook(a=[[None, *row] for row in [HEADER, *ROWS]]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_is_read_however_it_was_saved(name, tmp_path):
    notes = read_corpus(save(tmp_path, {name: SAVED[name]}))
    assert [[note.id, note.text, note.group] for note in notes] == ROWS
    assert not any(note.extra or note.is_labelled for note in notes)


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('text\ncough, fever; rash\n"two\nlines"\n', ["cough, fever; rash", "two\nlines"]),
        ('id\ttext\n1\t"Sore" he said\n2\t5" wide\n', ['"Sore" he said', '5" wide']),
        ("id,text\n1, indented\n2, also\n", [" indented", " also"]),
        ("Notes\ntext\ncough\n", ["cough"]),
        ("content,kind\ncough,text\nfever,text\n", ["cough", "fever"]),
        ("id,text\n1,NA\n2,007\n3,note\n", ["NA", "007", "note"]),
    ],
)
def test_note_text_is_never_altered(content, texts, tmp_path):
    assert [note.text for note in read_corpus(save(tmp_path, {"a.csv": content}))] == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,cough, fever\n", "line 2: the row has more cells"),
        ("id,text\n1,cough\nand fever\n2,rash\n", "line 3: the row has too few cells"),
        ('id,text\n1,"cough\n2,rash\n', "line 2: a quoted cell is not closed"),
        ("id,Befund\n1,cough\n", "line 1: no column is headed 'text'.*--text-column"),
        ("note,report\na,b\n", "'note', 'report' could each hold the notes; use --text-column"),
        ("id,text\n", "holds no notes"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_corpus(save(tmp_path, {"a.csv": content}))


@pytest.mark.parametrize("column", ["stay", "label"])
def test_a_column_of_letters_is_not_taken_for_conll_tags(column, tmp_path):
    content = table(["text", column], *[["cough", "I"], ["fever", "O"]] * 10, delimiter="\t")
    notes = read_corpus(save(tmp_path, {"a.txt": content}))
    assert (len(notes), notes[0].extra) == (20, {column: "I"})


def test_the_text_column_can_be_named_and_the_others_are_kept(tmp_path):
    file = save(tmp_path, {"a.csv": "Text;BEFUND;eligible;age;age\ntitle;cough;yes;7;8\n"})
    (note,), _ = read(file, text_column="Befund")
    assert (note.text, note.eligible) == ("cough", None)
    assert note.extra == {"Text 1": "title", "original eligible": "yes", "age": "7", "age 5": "8"}


def test_what_a_workbook_loses_is_counted(tmp_path):
    day = datetime.date(2026, 1, 2)
    rows = [["Ward 3"], ["text", "day"], ["#NAME?", day], ["x" * 32_767, day], [None, "Total"]]
    (note,), rules = read(save(tmp_path, {"a.xlsx": workbook(a=rows, b=[["staff"], ["Ana"]])}))
    assert note.extra == {"day": "2026-01-02"}
    assert (
        rules.items() >= {"OTHER_ROWS": 1, "NO_TEXT": 2, "FULL_CELL": 1, "OTHER_SHEETS": 1}.items()
    )
