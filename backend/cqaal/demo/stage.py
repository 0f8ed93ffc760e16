"""Setting the demo up, and taking it down again."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cqaal.auth.accounts import Accounts
from cqaal.demo.corpus import DemoNotes
from cqaal.demo.processes import LOOPBACK, LocalServer, free_port, wait_for
from cqaal.demo.servers import Login, local_backend, local_label_studio, new_admin, sign_up
from cqaal.domain.accounts import Access
from cqaal.errors import CqaalError
from cqaal.home import home_folder
from cqaal.planning.team import Team
from cqaal.reports.status import Status, personal_links, read_status
from cqaal.services import setup
from cqaal.services.context import ProjectContext
from cqaal.services.importing import ImportChoices, import_notes
from cqaal.services.wiring import build_services, remember_label_studio
from cqaal.settings import Settings
from cqaal.simulated_annotators import SimulatedAnnotator, ready_team

_ANNOTATORS = ("ana@example.org", "bo@example.org", "cai@example.org")
ACTOR = "demo"
_BUDGET = 2000
_FAILING_SECONDS = 90


@dataclass(frozen=True, slots=True)
class Stage:
    notes: DemoNotes
    label_studio: LocalServer
    backend: LocalServer
    context: ProjectContext
    manager: Login
    logins: Sequence[Login]
    team: Sequence[SimulatedAnnotator]

    def links(self) -> list[tuple[Login, str]]:
        links = personal_links(self.context)
        return [(login, links[login.email]) for login in self.logins]

    def settled(self, also: Callable[[Status], bool] = lambda status: True) -> Status:
        """The status once the worker has caught up."""
        last_success = time.monotonic()

        def caught_up() -> Status | None:
            nonlocal last_success
            self.check_running()
            status = read_status(self.context)
            errors = [each.error for each in status.activities.values() if each.error]
            if not errors:
                last_success = time.monotonic()
            elif time.monotonic() - last_success > _FAILING_SECONDS:
                raise CqaalError(f"the worker keeps failing: {errors[0]}")
            return status if status.is_caught_up and also(status) else None

        return wait_for(caught_up, "the worker", seconds=1800)

    def wait(self) -> None:
        while True:
            time.sleep(1)
            self.check_running()

    def check_running(self) -> None:
        self.label_studio.check_running()
        self.backend.check_running()


@contextmanager
def staged(notes: DemoNotes, title: str, say: Callable[[str], None]) -> Iterator[Stage]:
    """Everything lives in one temporary folder, so the user's own projects are never touched."""
    home_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory("", "demo-", home_folder())))
        manager = new_admin()
        say("Starting Label Studio, which takes about a minute.")
        label_studio = stack.enter_context(
            local_label_studio(folder / "studio", free_port(), manager)
        )
        logins = [sign_up(label_studio.url, email) for email in _ANNOTATORS]
        # Built, not loaded: the environment's settings belong to the user's real backend.
        settings = Settings.model_construct(home=folder / "cqaal", port=free_port(), host=LOOPBACK)
        remember_label_studio(settings, label_studio.url, manager.token)
        services = build_services(settings)
        Accounts(services).add(manager.email, manager.password, Access.MANAGER, actor=ACTOR)
        say("Starting the backend, and fitting the first model.")
        backend = stack.enter_context(local_backend(settings.home, settings.port))
        project_id = services.label_studio().create_project(title, notes.label_config)
        context = setup.connect(services, project_id, ACTOR)
        team = ready_team(_ANNOTATORS, notes.labels, 0)
        stage = Stage(notes, label_studio, backend, context, manager, logins, team)
        import_notes(
            context, ACTOR, notes.evaluation, ImportChoices("evaluation notes", evaluation=True)
        )
        import_notes(context, ACTOR, [*notes.trusted, *notes.pool], ImportChoices("notes"))
        stage.settled()  # so that the first queues are chosen and marked by a model
        terms = tuple(person.terms for person in team)
        setup.set_team(context, ACTOR, Team(terms, _BUDGET, "EUR"))
        stage.settled(lambda status: status.project.attached and _all_have_links(status))
        yield stage


def _all_have_links(status: Status) -> bool:
    return all(person.member and person.member.view_id for person in status.people)
