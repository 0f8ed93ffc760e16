import pytest

from cqaal.corpus.invented import invented_findings
from cqaal.findings.components import Components
from cqaal.findings.extractor import Extractor
from cqaal.quality.aggregation import training_examples
from cqaal.taggers import NGRAM_MODEL, train


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """It has assertions, codes and relations."""
    folder, examples = (
        tmp_path_factory.mktemp("batch") / "model",
        training_examples(invented_findings(60, "en")),
    )
    Extractor(train(examples, NGRAM_MODEL), Components.fit(examples)).save(folder)
    return folder
