"""The one round that the server, `cqaal plan` and the simulators all run.

It turns documents into the arrays of `cqaal.routing`, and the choices made there into jobs.
"""

from cqaal.campaign.planning.advice import Advice, Stop, advise
from cqaal.campaign.planning.assessment import (
    Ability,
    Assessment,
    Prices,
    assess_team,
    money_spent,
)
from cqaal.campaign.planning.labels import Labelling, merge_annotations, training_examples
from cqaal.campaign.planning.proofreading import proofread, proofread_notes
from cqaal.campaign.planning.round import STRATEGIES, check_policy, plan_round
from cqaal.campaign.planning.survey import Survey, survey_pool

__all__ = [
    "STRATEGIES",
    "Ability",
    "Advice",
    "Assessment",
    "Labelling",
    "Prices",
    "Stop",
    "Survey",
    "advise",
    "assess_team",
    "check_policy",
    "merge_annotations",
    "money_spent",
    "plan_round",
    "proofread",
    "proofread_notes",
    "survey_pool",
    "training_examples",
]
