"""One project's records in one SQLAlchemy session."""

from collections.abc import Iterable

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from cqaal.domain.activity import Activity, WorkerKind
from cqaal.domain.annotations import Annotation
from cqaal.domain.assignments import Assignment
from cqaal.domain.notes import Note
from cqaal.domain.people import Member, User
from cqaal.domain.project import Project
from cqaal.domain.records import Record
from cqaal.store import queries, tables
from cqaal.store.imports import ImportQueries
from cqaal.store.notes import NoteQueries
from cqaal.store.passages import PassageQueries
from cqaal.store.reports import ReportQueries
from cqaal.store.terms import TermQueries


class Repository:
    """One project's records, inside one transaction. They can still be read after it."""

    def __init__(self, session: Session, project: Project) -> None:
        self._session = session
        self.project = project
        self.notes = NoteQueries(session, project)
        self.passages = PassageQueries(session, project.id)
        self.tasks = queries.TaskQueries(session, project.id)
        self.annotations = queries.AnnotationQueries(session, project.id)
        self.assignments = queries.AssignmentQueries(session, project.id)
        self.drafts = queries.DraftQueries(session, project.id)
        self.versions = queries.VersionQueries(session, project.id)
        self.imports = ImportQueries(session, project.id)
        self.jobs = queries.JobQueries(session, project.id)
        self.reports = ReportQueries(session, project.id)
        self.terms = TermQueries(session, project)

    def members(self) -> dict[str, Member]:
        query = select(Member).filter_by(project_id=self.project.id).order_by(tables.members.c.name)
        return {member.name: member for member in self._session.scalars(query)}

    def people(self) -> dict[str, Member]:
        """The members who have a queue: no models, and no reviewers."""
        members = self.members().items()
        return {name: each for name, each in members if not (each.is_model or each.reviewer)}

    def users(self) -> list[User]:
        """In the order in which they joined."""
        query = select(User).filter_by(project_id=self.project.id).order_by(tables.users.c.joined)
        return list(self._session.scalars(query))

    def rename_work(self, old: str, new: str) -> None:
        for record in (Annotation, Assignment):
            change = update(record).filter_by(annotator=old, project_id=self.project.id)
            self._session.execute(change.values(annotator=new))

    def rename_person(self, old: str, new: str) -> None:
        ours = {"project_id": self.project.id}
        self.rename_work(old, new)
        if member := self.members().get(old):
            member.name = new
        for user in self.users():
            user.name = new if user.name == old else user.name
        restricted = select(Note).filter_by(**ours).where(tables.notes.c.eligible.is_not(None))
        for note in self._session.scalars(restricted):
            note.eligible = tuple(new if name == old else name for name in note.eligible or ())

    def activities(self) -> dict[WorkerKind, Activity]:
        query = select(Activity).filter_by(project_id=self.project.id)
        return {activity.kind: activity for activity in self._session.scalars(query)}

    def add(self, *records: Record) -> None:
        """Store new records under this project, which gives them their keys."""
        for record in records:
            record.project_id = self.project.id
        self._session.add_all(records)
        self._session.flush()

    def flush(self) -> None:
        self._session.flush()

    def remove(self, records: Iterable[Record]) -> None:
        for record in records:
            self._session.delete(record)
        self._session.flush()
