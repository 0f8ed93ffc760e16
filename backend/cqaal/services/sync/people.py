"""Who is who. People are known by their Label Studio account, and named by its e-mail."""

from collections.abc import Sequence

from cqaal.domain.people import User
from cqaal.labelstudio.state import LabelStudioUser
from cqaal.services.context import LABEL_STUDIO, ProjectContext
from cqaal.store.repository import Repository


def follow_accounts(
    context: ProjectContext, repo: Repository, accounts: Sequence[LabelStudioUser]
) -> dict[int, str]:
    """Record new accounts and changed e-mails. Returns each person's name by their user id."""
    users = {(user.id, user.joined): user for user in repo.users()}
    known = {
        each: users[each.id, each.joined] for each in accounts if (each.id, each.joined) in users
    }

    def is_taken(name: str) -> bool:
        return any(user.name == name for user in known.values())

    for account, user in known.items():
        # Two people's records are never merged: she keeps her old name if the new one has any.
        if not (
            user.name == account.email or is_taken(account.email) or _has_records(repo, account)
        ):
            context.audit(repo, LABEL_STUDIO, "change-email", name=account.email, was=user.name)
            repo.rename_person(user.name, account.email)
            repo.project.revision += 1
    for account in accounts:
        if account not in known:
            name = f"{account.email} ({account.id})" if is_taken(account.email) else account.email
            known[account] = User(id=account.id, joined=account.joined, name=name)
            repo.add(known[account])
    return {user.id: user.name for user in (*users.values(), *known.values())}


def _has_records(repo: Repository, account: LabelStudioUser) -> bool:
    return account.email in repo.members() or account.email in repo.annotations.tallies()
