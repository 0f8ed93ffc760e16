"""A campaign under way, so that every page of the demo has something to show."""

from collections.abc import Callable
from dataclasses import replace

from cqaal.demo.simulation import simulate_rounds
from cqaal.demo.stage import ACTOR, Stage
from cqaal.services.setup import set_guidelines, set_options

_ROUNDS = 4
_LABELLED_TWICE = 0.25  # gives Review its disagreements, and Team its agreement
_GUIDELINES = {
    "en": "Mark every mention, and call a denied one absent. Link each drug to its dose.",
    "zh": "标出每一处提及。被否认的标为“否定”。把每种药物与其剂量相连。",
}


def run_campaign(stage: Stage, language: str, say: Callable[[str], None]) -> None:
    policy = replace(stage.settled().project.options.policy, double_share=_LABELLED_TWICE)
    set_options(stage.context, ACTOR, policy=policy, demo=True)
    set_guidelines(stage.context, ACTOR, _GUIDELINES[language])
    for number, result in enumerate(simulate_rounds(stage, _ROUNDS), 1):
        say(f"Simulated annotators have worked round {number} of {_ROUNDS}: F1 {result.f1:.1f}.")
