"""Heavy libraries, which are installed only by those who need them."""

from importlib.util import find_spec

from cqaal.errors import MissingExtraError

_MODULES = {"parquet": "pyarrow", "spacy": "spacy", "uima": "cassis", "dask": "distributed"}


def require(extra: str) -> None:
    if find_spec(_MODULES[extra]) is None:
        raise MissingExtraError(
            f"this needs cqaal's extra {extra!r}: in its checkout, run pip install '.[{extra}]'"
        )
