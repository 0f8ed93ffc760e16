"""Connecting a project, and setting its team, options, terms and guidelines."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from cqaal.corpus.terms import Term, under_labels
from cqaal.domain.activity import WorkerKind
from cqaal.domain.assignments import State
from cqaal.domain.options import Options
from cqaal.domain.people import Member, Rate
from cqaal.domain.project import Project
from cqaal.errors import InputError, NotFoundError
from cqaal.labelstudio.state import LabelStudioUser
from cqaal.messages import phrase
from cqaal.planning.reserve import GOLD_NOTES
from cqaal.planning.team import Annotator, Team
from cqaal.services.briefs import check_models
from cqaal.services.budget import review_queues, trim
from cqaal.services.context import ProjectContext, Services
from cqaal.services.sync.people import follow_accounts
from cqaal.sources.interface import is_model
from cqaal.store.repository import Repository

DEFAULT_TITLE = "Clinical notes"


def find_or_create_project(services: Services, title: str | None, label_config: str) -> int:
    """The project with this title, or with none given the connected one: a rerun makes no other."""
    if title is None and services.store.projects():
        return only_project(services)
    label_studio, title = services.label_studio(), title or DEFAULT_TITLE
    found = [project_id for project_id, known in label_studio.projects().items() if known == title]
    if len(found) > 1:
        raise InputError(f"projects {', '.join(map(str, found))} share that title; give an id")
    return found[0] if found else label_studio.create_project(title, label_config)


def connected_ids(services: Services) -> list[int]:
    ids = [project.id for project in services.store.projects()]
    if not ids:
        raise InputError("no project is connected yet; run `cqaal connect`")
    return ids


def only_project(services: Services) -> int:
    """Archived ones count only where there is no other."""
    active = [each.id for each in services.store.projects() if not each.options.archived]
    project_id, *others = ids = active or connected_ids(services)
    if others:
        raise InputError(f"choose with --project among {', '.join(map(str, ids))}")
    return project_id


def connect(services: Services, project_id: int, actor: str) -> ProjectContext:
    """Take on a Label Studio project. Connecting it again changes nothing."""
    context = services.context(project_id)
    if all(project.id != project_id for project in services.store.projects()):
        overview = services.label_studio().open(project_id).overview
        services.store.add_project(
            Project(
                id=project_id,
                title=overview.title,
                created=overview.created,
                connected=overview.read,
                labels=overview.labels,
                schema=overview.schema,
                guidelines=overview.guidelines,
                text_key=overview.text_key,
                options=Options(passages=overview.shows_context, gold_notes=GOLD_NOTES),
            )
        )
        with context.changing() as repo:
            context.audit(repo, actor, "connect")
    return context


def disconnect(context: ProjectContext) -> None:
    """Erase the project's records and models here. Label Studio keeps its own."""
    # Or a fit would save its model after us.
    with context.in_place_of_the_worker(WorkerKind.TRAINING):
        context.services.store.remove_project(context.project_id)
        context.services.models.keep_only(context.project_id, ())
        context.services.job_files.clear(context.project_id)


def archive(context: ProjectContext, actor: str, *, archived: bool) -> None:
    """An archived project keeps all its records, and hands out no work."""
    with context.changing() as repo:
        repo.project.options = replace(repo.project.options, archived=archived)
        for assignment in repo.assignments.open() if archived else ():
            assignment.close(State.RELEASED, context.now())
        context.audit(repo, actor, "archive" if archived else "unarchive")


def attach_backend(context: ProjectContext) -> None:
    """Have Label Studio call us. Until this works, the worker keeps trying."""
    with context.writing() as repo:
        repo.project.attached = False
    context.ls_project().attach_backend()
    with context.writing() as repo:
        repo.project.attached = True


def check_users(services: Services, names: list[str]) -> None:
    emails = {account.email for account in services.label_studio().accounts()}
    _require_known(names, emails)


def set_team(context: ProjectContext, actor: str, team: Team) -> None:
    """Make these people the whole team. A budget or currency that is not given stays as it was."""
    accounts = context.services.label_studio().accounts()
    check_models(context, [each.name for each in team.annotators if is_model(each.name)])
    with context.changing() as repo:
        annotators = _as_known(context, repo, accounts, team.annotators)
        members = repo.members()
        reviewers = [_as_reviewer(each) for each in team.reviewers]
        for name in members.keys() - {each.name for each in (*annotators, *reviewers)}:
            repo.remove([members[name]])
            context.audit(repo, actor, "remove-member", name=name)
        for annotator in annotators:
            _put_member(context, repo, actor, annotator, away=None, reviewer=False)
        for reviewer in reviewers:
            _put_member(context, repo, actor, reviewer, away=None, reviewer=True)
        given = {"budget": team.budget, "currency": team.currency or None}
        _put_options(context, repo, actor, {k: v for k, v in given.items() if v is not None})
    review_queues(context)


def set_member(
    context: ProjectContext, actor: str, annotator: Annotator, *, away: bool = False
) -> None:
    """Add a person or change their terms. A new rate applies to work done from now on."""
    annotator = replace(annotator, name=_spelled(annotator.name))
    with context.reading() as repo:
        is_new = annotator.name not in repo.members()
    accounts = context.services.label_studio().accounts() if is_new else []
    check_models(context, [annotator.name] * (is_new and is_model(annotator.name)))
    with context.changing() as repo:
        if is_new:
            (annotator,) = _as_known(context, repo, accounts, [annotator])
        _put_member(context, repo, actor, annotator, away)
    review_queues(context)


def remove_member(context: ProjectContext, actor: str, name: str) -> None:
    """Their labels and pay stay on record, and their queue goes back to the pool."""
    with context.changing() as repo:
        member = repo.members().get(_spelled(name))
        if member is None:
            raise NotFoundError(f"{name} is not in this project's team")
        repo.remove([member])
        context.audit(repo, actor, "remove-member", name=member.name)


def set_options(context: ProjectContext, actor: str, **changes: Any) -> None:
    """Change the named fields of the project's `Options`."""
    with context.changing() as repo:
        _put_options(context, repo, actor, changes)
        trim(repo, context.now())


def set_passages(context: ProjectContext, actor: str, *, passages: bool) -> None:
    """To switch them on, this adds the text around a passage to the label config."""
    if passages:
        context.ls_project().show_context()
    set_options(context, actor, passages=passages)


def set_reviewer(context: ProjectContext, actor: str, reviewer: Annotator) -> None:
    """Pay the account of this name for its time in Review. It gets no notes to label."""
    with context.changing() as repo:
        _put_member(context, repo, actor, _as_reviewer(reviewer), away=None, reviewer=True)


def set_terms(
    context: ProjectContext, actor: str, labels: Mapping[str, str], coded: Sequence[Term] = ()
) -> None:
    """Replace the term list. `labels` has that of each term without a code."""
    with context.changing() as repo:
        spelled = partial(
            under_labels, spellings=repo.project.label_spellings, owner=phrase("the project")
        )
        listed = spelled([Term(*pair) for pair in labels.items()])
        repo.terms.replace({each.text: each.label for each in listed}, spelled(coded))
        context.audit(repo, actor, "set-terms", count=len(labels) + len(coded))


def set_guidelines(context: ProjectContext, actor: str, text: str) -> None:
    context.ls_project().set_guidelines(text)
    with context.writing() as repo:
        context.audit(repo, actor, "set-guidelines")


def _as_known(
    context: ProjectContext,
    repo: Repository,
    accounts: Sequence[LabelStudioUser],
    annotators: Sequence[Annotator],
) -> list[Annotator]:
    """Each under the name that the project has for the account with that e-mail."""
    by_id = follow_accounts(context, repo, accounts)
    names = {account.email: by_id[account.id] for account in accounts}
    _require_known([annotator.name for annotator in annotators], names)
    return [replace(each, name=names.get(each.name.lower(), each.name)) for each in annotators]


def _as_reviewer(terms: Annotator) -> Annotator:
    if is_model(terms.name):
        raise InputError(f"{terms.name} is a model, and only a person can review")
    return replace(terms, name=terms.name.lower(), capacity=None)


def _spelled(name: str) -> str:
    return name if is_model(name) else name.lower()


def _require_known(names: Sequence[str], emails: Collection[str]) -> None:
    if unknown := [name for name in names if name.lower() not in emails and not is_model(name)]:
        raise InputError(
            f"Label Studio has no user {', '.join(unknown)}; "
            "each annotator must sign up there first, under that e-mail"
        )


def _put_member(
    context: ProjectContext,
    repo: Repository,
    actor: str,
    annotator: Annotator,
    away: bool | None,
    reviewer: bool | None = None,
) -> None:
    """What is `None` stays as it was."""
    rate = Rate.of(annotator, context.now())
    member = repo.members().get(annotator.name)
    if member is None:
        member = Member(name=annotator.name, rates=(rate,))
        repo.add(member)
    elif (
        member.annotator() == annotator
        and away in (None, member.away)
        and reviewer in (None, member.reviewer)
    ):
        return
    if replace(member.rates[-1], since=rate.since) != rate:
        member.rates = (*member.rates, rate)
    member.capacity = annotator.capacity
    member.away = member.away if away is None else away
    member.reviewer = member.reviewer if reviewer is None else reviewer
    roles = {"away": member.away, "reviewer": member.reviewer or None}
    context.audit(repo, actor, "set-member", **asdict(annotator), **roles)


def _put_options(
    context: ProjectContext, repo: Repository, actor: str, changes: Mapping[str, Any]
) -> None:
    before = repo.project.options
    after = replace(before, **changes)
    after.check()
    repo.project.options = after
    if before.cuts_notes and not after.cuts_notes:
        repo.passages.join_untouched()
    old, new = before.flat(), after.flat()
    if changed := {name: value for name, value in new.items() if value != old[name]}:
        context.audit(repo, actor, "set-options", **changed)
