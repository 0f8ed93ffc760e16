"""Findings for a folder of Parquet notes, on Ray: python extract_with_ray.py NOTES MODEL OUT."""

import sys
from pathlib import Path
from typing import Any

import ray

from cqaal.batch import extract_batch

notes, model, out = (str(Path(each).resolve()) for each in sys.argv[1:])


def findings_in(batch: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(extract_batch(batch.to_dict("records"), model).findings).convert_dtypes()


ray.data.read_parquet(notes).map_batches(
    findings_in, batch_size=500, batch_format="pandas"
).write_parquet(out)
