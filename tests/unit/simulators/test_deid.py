import re
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss, f1_score, precision_score, roc_auc_score

from cqaal.errors import InputError
from simulators.deid import experiment
from simulators.deid.columns import read_columns
from simulators.deid.experiment import Sizes, Trial, choose, even_quotas, run_seed, sizes_for, split
from simulators.deid.invented import invented_columns
from simulators.deid.metrics import METRICS, measure
from simulators.deid.tokens import Token, tabulate

COLUMNS = """# id = a
Inés\tPROPN\tfirst-name
"\tPUNCT\tO

#\tSYM\tO
# id = b
42\tNUM\tage
"""
DOCUMENTS = [
    [Token("Inés", "PROPN", "first-name"), Token('"', "PUNCT", "O"), Token("#", "SYM", "O")],
    [Token("42", "NUM", "age")],
]


@pytest.fixture(scope="module")
def table():
    return tabulate(invented_columns()[:30])


@pytest.fixture
def fitted(tmp_path, monkeypatch):
    """The labels that each forest was given."""
    calls = []

    class WatchedForest(experiment.RandomForestClassifier):
        def fit(self, features, labels):
            calls.append((features.tolist(), labels.tolist()))
            self.n_estimators = 5  # for speed
            return super().fit(features, labels)

    monkeypatch.setenv("CQAAL_HOME", str(tmp_path))
    monkeypatch.setattr(experiment, "RandomForestClassifier", WatchedForest)
    return calls


def read(tmp_path, content, encoding="utf-8"):
    (tmp_path / "tokens.tsv").write_bytes(content.encode(encoding))
    return read_columns(tmp_path)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (COLUMNS, "utf-8"),
        (COLUMNS, "utf-16"),
        (COLUMNS, "windows-1252"),
        (COLUMNS.replace("\n", "\r\n"), "utf-8-sig"),
        (COLUMNS.replace("\n", "\r"), "utf-8"),
        (COLUMNS.replace("é", "e\u0301"), "utf-8"),
        (COLUMNS.replace("\t", "  "), "utf-8"),
        (COLUMNS.replace("\n", "\t\t\n"), "utf-8"),
        (COLUMNS.replace('"', '""""'), "utf-8"),
        (COLUMNS.replace('"', '""""').replace("\t", ";"), "utf-8"),
        (COLUMNS.replace('"', '""""').replace("\t", ","), "utf-8"),
        ("Export of 3 May\n\nToken\tPOS\tClass\n" + COLUMNS, "utf-8"),
        ("# Exported: 2031-05-03\n" + COLUMNS, "utf-8"),
        (re.sub("(.*)\t(.*)\t(.*)", r"\3\t\t\1\t\2", "word\tpos\tlabel\n" + COLUMNS), "utf-8"),
        (COLUMNS.replace("\tage", "\tB-age").replace("SYM\tO", "SYM\tnone"), "utf-8"),
        (COLUMNS.replace("\n\n", "\n# text = a comment\n"), "utf-8"),
        (COLUMNS.replace("\n\n", "\n").replace("# id = a\n", "").replace("# id = b", ""), "utf-8"),
    ],
)
def test_columns_are_read_however_they_were_saved(tmp_path, content, encoding):
    assert read(tmp_path, content, encoding) == DOCUMENTS


@pytest.mark.parametrize("line", ["secret\tO", "secret\t\tO", "secret\tNOUN\tO\t7"])
def test_a_broken_line_is_named_with_the_layout_and_without_its_text(tmp_path, line):
    with pytest.raises(InputError, match=r"tokens.tsv, line 8: .*three tab-separated") as error:
        read(tmp_path, COLUMNS + line)
    assert "secret" not in str(error.value)


def test_columns_in_another_order_need_a_header(tmp_path):
    with pytest.raises(InputError, match="no token has the class O"):
        read(tmp_path, re.sub("(.*)\t(.*)\t(.*)", r"\3\t\2\t\1", COLUMNS))


def test_names_that_differ_only_in_case_are_one(tmp_path):
    documents = read(tmp_path, COLUMNS + "7\tnum\tAge\n8\tNUM\tage\n")
    assert {token[1:] for token in documents[-1]} == {("NUM", "age")}


def test_a_missing_or_empty_file_gets_the_layout(tmp_path):
    with pytest.raises(InputError, match="no such file; expected one token a line"):
        read_columns(tmp_path)
    with pytest.raises(InputError, match="holds no tokens; expected one token a line"):
        read(tmp_path, "# id = a\n")


def test_the_thirteen_features_stay_inside_a_document():
    # Parts of speech are numbered from 1 in alphabetical order: NUM, PROPN, PUNCT, SYM.
    assert tabulate(DOCUMENTS).features[[0, 2, 3]].tolist() == [
        [1, 0, 1, *(0, 0, 2, 3, 4), *(0, 0, 4, 1, 1)],
        [0, 0, 0, *(2, 3, 4, 0, 0), *(4, 1, 1, 0, 0)],
        [1, 1, 0, *(0, 0, 1, 0, 0), *(0, 0, 2, 0, 0)],
    ]


def test_a_small_corpus_keeps_the_proportions_of_the_study():
    assert sizes_for(250_000) == Sizes(10_000, 90_000, 98_820)
    assert sizes_for(19_882) == Sizes(1_000, 9_000, 9_882)


def test_the_parts_are_cut_from_a_stream_of_whole_documents(table):
    stream = np.concatenate(split(table, seed=1))
    documents = table.document[stream]
    assert len(set(stream)) == len(stream)
    assert np.count_nonzero(np.diff(documents)) == len(set(documents)) - 1
    assert not np.array_equal(stream, np.concatenate(split(table, seed=2)))


def test_metrics_agree_with_scikit_learn_where_micro_means_weighted():
    rng = np.random.default_rng(0)
    true = rng.choice(3, 200, p=[0.8, 0.15, 0.05])
    probabilities = 0.2 * np.eye(3)[true] + 0.8 * rng.dirichlet(np.ones(3), 200)
    predicted = probabilities.argmax(axis=1)
    scores = measure(true, probabilities)
    assert set(scores) == set(METRICS)
    assert scores["brier"] == pytest.approx(brier_score_loss(true, probabilities))
    assert scores["recall_micro"] == pytest.approx(scores["accuracy"])
    for ours, average in (("micro", "weighted"), ("macro", "macro")):
        theirs = {
            "f": f1_score(true, predicted, average=average),
            "precision": precision_score(true, predicted, average=average),
            "auc": roc_auc_score(true, probabilities, average=average, multi_class="ovr"),
        }
        for name, value in theirs.items():
            assert scores[f"{name}_{ours}"] == pytest.approx(100 * value)


def test_batches_follow_the_entropy_and_a_balanced_one_the_predicted_class_too():
    first = np.array([1.0, 0.55, 0.9, 0.6, 0.01, 0.2])
    probabilities = np.column_stack([first, 1 - first])
    assert set(choose(Trial("uncertain", 2), probabilities, 0)) == {1, 3}
    assert set(choose(Trial("certain", 2), probabilities, 0)) == {0, 4}
    assert set(choose(Trial("uncertain", 2, balanced=True), probabilities, 0)) == {1, 5}


def test_equal_entropies_are_ordered_at_random_whichever_class_has_which_votes():
    probabilities = np.array(list(permutations([0.07, 0.13, 0.29, 0.51])))
    picks = {choose(Trial("certain", 12), probabilities, seed).tobytes() for seed in range(3)}
    same_rows = np.tile(probabilities[0], (len(probabilities), 1))
    assert picks == {choose(Trial("certain", 12), same_rows, seed).tobytes() for seed in range(3)}
    assert len(picks) == 3


@given(st.lists(st.integers(0, 30), min_size=1, max_size=9), st.integers(0, 100))
def test_quotas_fill_the_batch_as_evenly_as_the_groups_allow(available, total):
    quotas = even_quotas(np.array(available), total)
    assert sum(quotas) == min(total, sum(available))
    for quota, size in zip(quotas, available, strict=True):
        assert min(size, max(quotas) - 1) <= quota <= size


@pytest.mark.parametrize("trial", [Trial("uncertain", 60), Trial("certain", 60, balanced=True)])
def test_neither_test_tokens_nor_labels_that_were_not_bought_reach_a_forest(table, fitted, trial):
    numbered = np.column_stack([table.features, np.arange(len(table.labels))])
    table = replace(table, features=numbered)
    initial, _, test = split(table, seed=0)
    run_seed(table, [trial], seed=0)
    before, learned = fitted.copy(), [row[-1] for row in fitted[-1][0]]
    assert len(set(learned)) == len(initial) + 60
    assert set(learned).isdisjoint(test)

    labels, features = (table.labels + 1) % len(table.classes), numbered.copy()
    labels[learned], features[test] = table.labels[learned], 0
    fitted.clear()
    run_seed(replace(table, labels=labels, features=features), [trial], seed=0)
    assert fitted == before


def test_a_second_run_fits_only_what_is_new(table, fitted):
    old, new = Trial("random", 60), Trial("certain", 60)
    first = run_seed(table, [old], seed=0)
    fitted.clear()
    assert run_seed(table, [old], seed=0) == first
    assert not fitted
    assert sum(run_seed(table, [old, new], seed=0)[new].mix) == 60
    assert len(fitted) == 2
