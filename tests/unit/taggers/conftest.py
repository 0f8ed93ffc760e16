import pytest

from tests.support.taggers import save_tiny_bert


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return save_tiny_bert(tmp_path_factory.mktemp("bert"), "无发热有咳嗽头痛晕，。:")
