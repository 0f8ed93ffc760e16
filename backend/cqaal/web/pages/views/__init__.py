"""One blueprint for each part of the pages. A view parses, calls `campaign`, and renders."""

from cqaal.web.pages.views import (
    accounts,
    assignments,
    decisions,
    gold,
    material,
    models,
    overview,
    people,
    projects,
    records,
    review,
    rules,
    team,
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
        material,
        gold,
    )
)
