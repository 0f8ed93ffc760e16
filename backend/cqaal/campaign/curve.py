"""F1 against money, and what it says about going on."""

from cqaal.campaign.books import Book
from cqaal.campaign.planning import Advice, advise
from cqaal.campaign.records import ModelVersion


def learning_curve(book: Book) -> list[ModelVersion]:
    """The last version at each sum spent, of those that are scored as the latest one is."""
    scored = [version for version in book.versions.all() if version.scores and not version.rejected]
    alike = [version for version in scored if version.scoring is scored[-1].scoring]
    return list({version.spent: version for version in alike}.values())


def stopping_advice(book: Book) -> Advice:
    options = book.project.options
    curve = [(each.spent, each.scores.overall.f1) for each in learning_curve(book) if each.scores]
    return advise(curve, target=options.target_f1, budget=options.budget)
