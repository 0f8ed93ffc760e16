"""What an annotator is told of her own work. It holds no note, no price and no measure of her."""

import hmac
from dataclasses import dataclass

from cqaal.domain.assignments import State
from cqaal.domain.people import Member
from cqaal.domain.project import Project
from cqaal.errors import NotFoundError
from cqaal.services.context import ProjectContext
from cqaal.store.queries import Tally


@dataclass(frozen=True, slots=True)
class OwnQueue:
    project: Project
    member: Member
    waiting: int
    tally: Tally


def own_queue(context: ProjectContext, token: str) -> OwnQueue:
    with context.reading() as repo:
        people = repo.people().values()
        member = next(
            (e for e in people if hmac.compare_digest(e.token.encode(), token.encode())), None
        )
        if member is None:
            raise NotFoundError("this link is nobody's")
        theirs = (each for each in repo.assignments.open() if each.annotator == member.name)
        waiting = sum(each.state is State.QUEUED and bool(each.task_id) for each in theirs)
        tally = repo.annotations.tallies().get(member.name, Tally())
        return OwnQueue(repo.project, member, 0 if repo.project.missing else waiting, tally)
