"""Which model versions keep their files."""

from collections.abc import Sequence

from cqaal.domain.versions import ModelVersion

HOURS, DAYS = 4, 7


def worth_keeping(versions: Sequence[ModelVersion], newest: int) -> set[str]:
    """The newest, the best, and the last of each recent hour and day that had any.

    `versions` come oldest first. Nearly every submission makes one, so the newest alone would
    reach only minutes back.
    """
    usable = [each for each in versions if not each.rejected]
    kept = [*versions[-newest:], *filter(None, [best_of(usable)])]
    for period, count in (("%F %H", HOURS), ("%F", DAYS)):
        kept += [*{each.created.strftime(period): each for each in usable}.values()][-count:]
    return {each.name for each in kept}


def best_of(versions: Sequence[ModelVersion]) -> ModelVersion | None:
    """By F1, of those that are scored as the latest is. The later one wins a tie."""
    scored = [(each.scores.overall.f1, each) for each in reversed(versions) if each.scores]
    alike = (pair for pair in scored if pair[1].scoring is scored[0][1].scoring)
    return max(alike, key=lambda pair: pair[0], default=(0, None))[1]
