"""Dividing a corpus without dividing a patient."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise

from cqaal.corpus.documents import Document


def split_by_group(
    documents: Sequence[Document], shares: Sequence[float], seed: int = 0
) -> list[list[Document]]:
    """Deal the groups at random into one part for each share, keeping the notes' order.

    Shares are relative and count groups. A note with no group is a group of its own, with
    any passages of it.

    """
    members: defaultdict[str | int, list[int]] = defaultdict(list)
    for index, document in enumerate(documents):
        group = document.parent if document.group is None else document.group
        members[index if group is None else group].append(index)
    groups = list(members.values())
    random.Random(seed).shuffle(groups)
    cuts = [round(len(groups) * share / sum(shares)) for share in accumulate(shares, initial=0.0)]
    return [
        [documents[index] for index in sorted(i for group in groups[start:end] for i in group)]
        for start, end in pairwise(cuts)
    ]
