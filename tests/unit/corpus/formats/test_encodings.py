"""Files in the encodings that people save them in."""

import pytest

from cqaal.corpus.formats import read_corpus, read_text
from cqaal.errors import InputError
from tests.support.corpus_files import LABELLED_FORMATS, labelled_samples, read, save, zipped

SIMPLIFIED, TRADITIONAL, SPANISH = "患者头痛三天", "患者頭痛三天", "náusea por cisplatino"
SAVED_AS = [
    *((SIMPLIFIED, name) for name in ("utf-8-sig", "utf-16", "utf-32", "gb18030")),
    (TRADITIONAL, "big5"),
    *((SPANISH, name) for name in ("utf-16-le", "latin-1", "windows-1252")),
]


@pytest.mark.parametrize(("text", "encoding"), SAVED_AS)
def test_every_format_gives_the_clean_result_in_every_encoding(text, encoding, tmp_path):
    samples = labelled_samples(text, [[2, 4, "finding"]])
    samples["bioc"]["c.xml"] = (
        f'<?xml version="1.0" encoding="{encoding}"?>{samples["bioc"]["c.xml"]}'
    )
    for format in LABELLED_FORMATS:
        (note,) = read_corpus(save(tmp_path / format, samples[format], encoding))
        assert (format, note.text, note.spans) == (format, text, ((2, 4, "finding"),))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Temp 38°C", "windows-1252"),  # also valid Big5
        ("the patient’s 5 µg – “mild”", "windows-1252"),
        ("inflamação", "windows-1252"),  # also valid GB18030
        ("Übelkeit, Größe", "windows-1252"),
        ("患者𠮷头痛🤒", "gb18030"),
        ("plain words\0\0\0", "utf-8"),
    ],
)
def test_short_texts_that_are_valid_in_several_encodings_are_read_right(text, encoding, tmp_path):
    assert read_text(save(tmp_path, {"a.txt": text}, encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Головная боль", "windows-1251"),
        ("gorączka i ból głowy", "windows-1250"),
        ("頭痛があります", "shift-jis"),
        ("두통이 있습니다", "euc-kr"),
        ("náusea y fiebre después", "mac-roman"),
        ("头痛", "gb18030"),  # also valid UTF-8
        (SIMPLIFIED, "utf-16-be"),  # has no byte-order mark and no NUL
    ],
)
def test_any_other_encoding_is_read_when_it_is_named(text, encoding, tmp_path):
    assert read(save(tmp_path, {"a.txt": text}, encoding), encoding=encoding)[0][0].text == text


def test_an_inferred_encoding_is_reported_and_a_named_one_is_not(tmp_path):
    file = save(tmp_path, {"a.csv": f"text\n{SPANISH}"}, "latin-1")
    assert read(file)[1] == {"ENCODING": 1, "NO_GROUP": 1}
    assert read(file, encoding="latin-1")[1] == {"NO_GROUP": 1}


def test_an_accent_far_into_the_file_is_noticed(tmp_path):
    file = save(tmp_path, {"a.txt": "Dry cough. " * 30_000 + SPANISH}, "latin-1")
    assert read_text(file).endswith(SPANISH)


def test_a_long_file_that_starts_as_ascii_is_utf8_or_refused_at_the_line(tmp_path):
    text = "Dry cough.\n" * 200_000 + SPANISH
    assert read_text(save(tmp_path, {"a.txt": text})) == text
    with pytest.raises(InputError, match=r"a\.txt, line 200001: not valid utf-8.*--encoding"):
        read_text(save(tmp_path, {"a.txt": text}, "latin-1"))


def test_a_file_of_two_encodings_is_refused_at_the_line(tmp_path):
    line = "患者头痛三天，无发热"
    file = save(tmp_path, {"a.csv": f"text\n{line}\n".encode() + line.encode("gb18030")})
    with pytest.raises(InputError, match=r"a\.csv, line 3: not valid utf-8.*--encoding"):
        read_corpus(file)


def test_a_byte_order_mark_outranks_a_named_encoding(tmp_path):
    file = save(tmp_path, {"a.txt": SIMPLIFIED}, "utf-8-sig")
    assert read_text(file, "gb18030") == SIMPLIFIED


@pytest.mark.parametrize("name", ["utf-9", "hex", "a\0"])
def test_an_unknown_encoding_is_refused(name, tmp_path):
    with pytest.raises(InputError, match="not a known encoding"):
        read_text(save(tmp_path, {"a.txt": "cough"}), name)


@pytest.mark.parametrize(("note_id", "encoding"), [("出院记录", "gbk"), ("Muñoz", "cp850")])
def test_file_names_zipped_by_windows_are_decoded(note_id, encoding, tmp_path):
    name = note_id.encode(encoding)
    archive = zipped({f"{'x' * len(name)}.txt": "cough"}).replace(b"x" * len(name), name)
    assert read_corpus(save(tmp_path, {"a.zip": archive}))[0].id == note_id
