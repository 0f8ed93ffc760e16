"""Running a model over a corpus of any size. `extract_batch` is the part for Spark or Ray."""

from cqaal.batch.extraction import Extracted, extract_batch

__all__ = ["Extracted", "extract_batch"]
