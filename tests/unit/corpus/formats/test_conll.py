import io

import pytest

from cqaal.corpus import Document, Span
from cqaal.corpus.formats import read_corpus, write_corpus
from cqaal.errors import InputError
from tests.support.corpus_files import save


@pytest.fixture
def columns(tmp_path):
    def read(content, name="train.txt"):
        notes = read_corpus(save(tmp_path, {name: content}))
        return [
            (n.text, [(n.text[start:end], label) for start, end, label in n.spans]) for n in notes
        ]

    return read


def written(note):
    stream = io.BytesIO()
    write_corpus([note], "conll", stream)
    return stream.getvalue().decode()


def test_chinese_is_written_a_character_a_line_and_needs_no_comments_to_be_read(columns):
    content = written(Document("n1", "患者头痛三天", (Span(2, 4, "symptom"),)))
    lines = [line for line in content.splitlines() if line and not line.startswith("# ")]
    assert [line.split("\t")[1][0] for line in lines] == list("OOBIOO")
    assert (
        columns(content) == columns("\n".join(lines)) == [("患者头痛三天", [("头痛", "symptom")])]
    )


def test_a_word_is_cut_where_a_span_ends_inside_it():
    assert "non\tO\nsmoker\tB-x\n" in written(Document("n1", "nonsmoker", (Span(3, 9, "x"),)))


@pytest.mark.parametrize(
    "tags",
    [
        "O B-s I-s B-s I-s B-t",
        "O I-s I-s B-s I-s I-t",
        "O B-s E-s B-s E-s S-t",
        "O B-s L-s B-s L-s U-t",
        "O B_s I_s B_s I_s B_t",
        "O s-B s-I s-B s-I t-B",
    ],
)
def test_every_scheme_keeps_neighbouring_entities_apart(columns, tags):
    content = "".join(f"{c} {tag}\n" for c, tag in zip("有头痛头晕药", tags.split(), strict=True))
    assert columns(content) == [("有头痛头晕药", [("头痛", "s"), ("头晕", "s"), ("药", "t")])]


@pytest.mark.parametrize(
    "content",
    [
        "Dry O\nchest B-s\npain I-s\n\n# O\n",
        "Dry\tO \r\nchest\tB-s\r\npain\tI-s\r\n  \r\n#\tO",
        "Dry O\rchest B-s\rpain I-s\r\r\r# O\r",
        "-DOCSTART- -X- O\nDry -X- _ O\nchest -X- _ B-s\npain -X- _ I-s\n\n# -X- _ O\n",
        "word\ttag\nDry\tO\nchest\tB-s\npain\tI-s\n\n#\tO\n",
        "# from a tagger\n1\tDry\tO\t0.9\n2\tchest\tB-s\t0.8\n3\tpain\tI-s\t0.8\n\n1\t#\tO\t1\n",
    ],
)
def test_columns_are_read_however_they_are_laid_out(columns, content):
    assert columns(content) == [("Dry chest pain", [("chest pain", "s")]), ("#", [])]


def test_a_file_of_characters_keeps_its_spaces_and_adds_none(columns):
    content = "C B-e\nT M-e\n  M-e\n片 E-e\n\t O\n5 O\n"
    assert columns(content) == [("CT 片 5", [("CT 片", "e")])]


def test_sentences_between_document_starts_make_one_note_and_share_no_entity(columns):
    start = "-DOCSTART- O\n\n"
    content = f"{start}Dry O\ncough I-s\n\nFever I-s\n{start}Well O\n"
    assert columns(content) == [
        ("Dry cough\nFever", [("cough", "s"), ("Fever", "s")]),
        ("Well", []),
    ]


def test_tags_without_prefixes_are_read_as_runs(columns):
    content = "# id = 1\n" + "and\tX\tO\n" * 2 + "Ana\tX\tname\nRuiz\tX\tname\n"
    assert columns(content) == [("and and Ana Ruiz", [("Ana Ruiz", "name")])]


@pytest.mark.parametrize(
    ("ending", "message"),
    [("pain\n", "expected a token and its tag"), ("pain X-s\n", "the tag is neither O")],
)
def test_a_bad_line_is_refused(columns, ending, message):
    with pytest.raises(InputError, match=f"line 7: {message}"):
        columns("the O\n" * 5 + "chest B-s\n" + ending)


@pytest.mark.parametrize("tokens", ["Wet O\ncough B-s\n", "Dry O\n"], ids=["edited", "cut short"])
def test_tokens_must_agree_with_the_text_above_them(columns, tokens):
    with pytest.raises(InputError, match="note's text"):
        columns(f'# id = 1\n# text = "Dry cough"\n{tokens}')
