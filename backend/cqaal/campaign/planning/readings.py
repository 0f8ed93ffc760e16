"""Laying labelled texts end to end, for `routing.habits`."""

from collections.abc import Sequence

import numpy as np

from cqaal.campaign.planning.survey import codes_of
from cqaal.campaign.planning.votes import Ballot
from cqaal.corpus.tags import spans_to_tags
from cqaal.corpus.tokens import tokenize
from cqaal.routing.habits import Readings


def collect_readings(ballots: Sequence[Ballot], labels: Sequence[str]) -> Readings:
    texts = [ballot.text for ballot in ballots]
    offsets = [tokenize(text) for text in texts]
    tags = (
        spans_to_tags(ballot.spans, tokens, labels)
        for ballot, tokens in zip(ballots, offsets, strict=True)
    )
    return Readings(
        codes_of(texts, offsets),
        np.concatenate([np.zeros(0, int), *tags]),
        np.array([len(tokens) for tokens in offsets], dtype=int),
        np.array([ballot.voter for ballot in ballots], dtype=int),
    )
