"""Ways to buy a crowd's labels, scored on the texts that were not used to measure skill."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cqaal.corpus import Document, Spans, score_spans
from cqaal.corpus.spans import without_overlaps
from cqaal.planning.jobs import Objective, PlanningInput, Policy
from cqaal.planning.round import plan_round
from cqaal.planning.team import Annotator, Team
from cqaal.quality.aggregation import merge_annotations

TRUSTED_SHARE = 0.1
RANDOM, ROUTER = "random", "value"
METHODS = {
    RANDOM: "One label a text, at random",
    ROUTER: "One label a text, by the router",
    "true-skill": "One label a text, by true overall F1 (an oracle)",
    "majority": "All labels, spans marked by at least half",
    "merge": "All labels, by cqaal merge",
}


def replay(texts: Sequence[Document], seed: int) -> dict[str, float]:
    """Each method's label F1. Every text must have both a trusted answer and annotations."""
    rng = random.Random(seed)
    shuffled = rng.sample(texts, len(texts))
    cut = round(TRUSTED_SHARE * len(texts))
    trusted, rest = shuffled[:cut], shuffled[cut:]
    skill = _true_skill(texts)
    hidden = [replace(text, spans=None) for text in rest]
    bought: Mapping[str, Sequence[Spans]] = {
        RANDOM: [rng.choice(list(text.annotations.values())) for text in rest],
        ROUTER: routed(trusted, hidden, seed),
        "true-skill": [t.annotations[max(t.annotations, key=skill.__getitem__)] for t in rest],
        "majority": [_majority(text) for text in rest],
        "merge": [text.spans or () for text in merge_annotations([*trusted, *hidden])[cut:]],
    }
    answers = [text.spans or () for text in rest]
    return {method: score_spans(answers, labels).overall.f1 for method, labels in bought.items()}


def routed(trusted: Sequence[Document], texts: Sequence[Document], seed: int) -> list[Spans]:
    """The labels that one plan buys with the price of one a text. It sees only who is eligible."""
    names = sorted({name for text in (*trusted, *texts) for name in text.annotations})
    notes = [replace(text, eligible=tuple(text.annotations)) for text in trusted]
    notes += [Document(text.id, text.text, eligible=tuple(text.annotations)) for text in texts]
    plan = plan_round(
        PlanningInput(notes),
        Team(tuple(Annotator(name, per_task=1) for name in names)),
        Policy(objective=Objective.CORPUS),
        spend=len(texts),
        seed=seed,
    )
    chosen = {job.note_id: job.annotator for job in plan.jobs}
    return [text.annotations[chosen[text.id]] if text.id in chosen else () for text in texts]


def _true_skill(texts: Sequence[Document]) -> dict[str, float]:
    work: defaultdict[str, list[tuple[Spans, Spans]]] = defaultdict(list)
    for text in texts:
        for name, spans in text.annotations.items():
            work[name].append((text.spans or (), spans))
    return {name: score_spans(*zip(*pairs, strict=True)).overall.f1 for name, pairs in work.items()}


def _majority(text: Document) -> Spans:
    votes = Counter(span for spans in text.annotations.values() for span in spans)
    return without_overlaps(s for s, count in votes.items() if 2 * count >= len(text.annotations))
