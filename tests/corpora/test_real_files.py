import pytest

from cqaal.corpus.formats import Summary, read_corpus, write_corpus


def by_id(notes):
    return {note.id: note for note in notes}


@pytest.mark.parametrize("part", ["train", "test"])
def test_ccks_survives_the_official_layout_unchanged(data, part, tmp_path):
    notes = read_corpus(data / f"ccks2017/{part}.jsonl")
    summary = write_corpus(notes, "ccks", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {
        "一般项目",
        "病史特点",
        "诊疗经过",
        "出院情况",
    }
    assert by_id(read_corpus(tmp_path, summary=summary)) == by_id(notes)
    assert summary.warnings() == []


def test_ccks_folders_saved_in_gb18030_give_the_same_notes(data, tmp_path):
    notes = read_corpus(data / "ccks2017/test.jsonl")
    write_corpus(notes, "ccks", tmp_path)
    for file in tmp_path.glob("*/*.txt"):
        file.write_bytes(file.read_bytes().decode().encode("gb18030"))
    assert by_id(read_corpus(tmp_path)) == by_id(notes)


@pytest.mark.parametrize("format", ["brat", "conll", "label-studio"])
def test_meddocan_survives_with_the_byte_order_marks_that_its_offsets_count(data, format, tmp_path):
    notes = read_corpus(data / "meddocan/dev.jsonl")
    write_corpus(notes, format, tmp_path / "out")
    assert any(note.text.startswith("\ufeff") for note in notes)
    assert by_id(read_corpus(tmp_path / "out")) == by_id(notes)


@pytest.mark.parametrize("name", ["meddocan/train", "crowd/pico", "crowd/opinions"])
def test_clean_corpora_need_no_repair(data, name):
    summary = Summary()
    assert len(read_corpus(data / f"{name}.jsonl", summary=summary)) >= 500
    assert summary.warnings() == []


def test_ncbis_pubtator_file_gives_the_entities_and_codes_of_its_json_lines(data):
    def mentions(name):
        notes = read_corpus(data / "ncbi" / name)
        return {n.id: [(e.start, e.end, e.codes) for e in n.findings.entities] for n in notes}

    assert mentions("dev.pubtator.txt") == mentions("dev.jsonl")
