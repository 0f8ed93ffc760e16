"""A job over a corpus's shards, whose results come note by note, in the corpus's order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count, takewhile
from typing import Any

from cqaal.batch.checkpoints import Checkpoints
from cqaal.batch.models import Model
from cqaal.batch.workers import Workers
from cqaal.corpus import Document
from cqaal.corpus.formats import Rule, Summary
from cqaal.corpus.formats.ids import Identity, UniqueIds
from cqaal.corpus.formats.shards import Shard
from cqaal.errors import BadRecordsError
from cqaal.progress import Progress, unwatched

_HOPELESS = 20  # bad records before the first good one: the file is being misread
SHARD_BYTES = 1_000_000
_SLOW_SHARD_BYTES = 20_000  # for a model that takes seconds a note

Job = Callable[[Sequence[Document], Summary], Sequence[Any]]
"""Gives each note's result as JSON would hold it, or `None` for one that it has set aside."""


@dataclass(frozen=True, slots=True)
class Run:
    summary: Summary
    workers: Workers = field(default_factory=Workers)
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    progress: Progress = unwatched  # with no total

    def results(self, shards: Iterable[Shard], job: Job) -> Iterator[tuple[str, Any]]:
        """Each note's id, which is unique, and its result."""
        ids, done = UniqueIds(self.summary), 0
        for result in self._by_shard(iter(shards), job):
            for name, place, names, times in result["rules"]:
                self.summary.add(Rule[name], place, *names, count=times)
            if not (done or result["notes"]) and len(bad := result["bad"]) > _HOPELESS:
                raise BadRecordsError(bad[:_HOPELESS], len(bad), has_good_records=False)
            for problem in result["bad"]:
                self.summary.reject(problem)
            for identity, found in result["notes"]:
                if found is not None and (name := ids(Identity(*identity))):
                    yield name, found
            self.progress(done := done + len(result["notes"]), 0)

    def _by_shard(self, shards: Iterator[Shard], job: Job) -> Iterator[dict[str, Any]]:
        first = 0
        for result in takewhile(bool, map(self.checkpoints.load, count())):
            next(shards)
            first += 1
            yield result
        made = self.workers.run(partial(_work, shard, job) for shard in shards)
        for number, result in enumerate(made, first):
            self.checkpoints.save(number, result)
            yield result


def shard_size(model: Model | None) -> int:
    return SHARD_BYTES if model is None or model.is_light else _SLOW_SHARD_BYTES


def _work(shard: Shard, job: Job) -> dict[str, Any]:
    bad: list[str] = []
    summary = Summary(bad.append)
    read = shard(summary)
    found = job([note for _, note in read], summary)
    notes = [(tuple(identity), each) for (identity, _), each in zip(read, found, strict=True)]
    return {"notes": notes, "rules": summary.uses(), "bad": bad}
