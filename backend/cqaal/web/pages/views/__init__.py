"""One blueprint for each part of the pages. A view parses, calls a service, and renders."""

from cqaal.web.pages.views import (
    accounts,
    assignments,
    decisions,
    gold,
    models,
    overview,
    people,
    projects,
    records,
    review,
    rules,
    team,
    uploads,
)

BLUEPRINTS = tuple(
    module.views
    for module in (
        accounts,
        projects,
        overview,
        assignments,
        decisions,
        review,
        team,
        models,
        records,
        people,
        rules,
        uploads,
        gold,
    )
)
