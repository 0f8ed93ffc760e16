"""What the worker has worked out for the pages."""

from sqlalchemy import Table

from cqaal.domain.team_report import TeamReport
from cqaal.store.columns import Shaped
from cqaal.store.tables import metadata, project_id, required

team_reports = Table(
    "team_reports",
    metadata,
    project_id(primary_key=True),
    required("report", Shaped(TeamReport)),
)
