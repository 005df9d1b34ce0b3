import pytest

from mtrain import Translator


@pytest.fixture(scope="session")
def translator(trained_run):
    return Translator.load(str(trained_run), device="cpu")
