"""A project's term list. Terms with a code are kept apart, as there may be very many."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

from sqlalchemy import Table, delete, func, select
from sqlalchemy.orm import Session

from cqaal.corpus.terms import Term, digest_of_terms
from cqaal.domain.project import Project
from cqaal.store.tables import coded_terms, terms

_ROWS_AT_ONCE = 20_000


class TermQueries:
    def __init__(self, session: Session, project: Project) -> None:
        self._session, self._project = session, project

    def all(self) -> dict[str, str]:
        """The label of each term that has no code."""
        query = select(terms.c.term, terms.c.label).filter_by(project_id=self._project.id)
        return dict(sorted((term, label) for term, label in self._session.execute(query)))

    def coded(self) -> list[Term]:
        query = select(coded_terms.c.term, coded_terms.c.label, coded_terms.c.code)
        rows = self._session.execute(query.filter_by(project_id=self._project.id))
        return [Term(*row) for row in rows]

    def counts(self) -> Counter[str]:
        """By label. Terms that have only a code stand under the empty one."""
        counts = Counter[str]()
        for table in (terms, coded_terms):
            query = select(table.c.label, func.count()).filter_by(project_id=self._project.id)
            counts.update(dict(self._session.execute(query.group_by(table.c.label)).all()))
        return counts

    def replace(self, labels: Mapping[str, str], coded: Sequence[Term] = ()) -> None:
        self._fill(terms, [*labels.items()])
        self._fill(coded_terms, coded)
        self._project.terminology = digest_of_terms(coded) if coded else None

    def rename(self, names: Mapping[str, str]) -> None:
        if not names.keys().isdisjoint(self.counts()):
            self.replace(
                {term: names.get(label, label) for term, label in self.all().items()},
                [Term(text, names.get(label, label), code) for text, label, code in self.coded()],
            )

    def _fill(self, table: Table, entries: Sequence[tuple[str, ...]]) -> None:
        ours = {"project_id": self._project.id}
        self._session.execute(delete(table).filter_by(**ours))
        rows = (ours | dict(zip(("term", "label", "code"), e, strict=False)) for e in entries)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            self._session.execute(table.insert(), batch)
