"""The study's ten metrics, each class against the rest."""

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from cqaal.quality.arrays import Floats, Integers

METRICS = {
    "accuracy": "Accuracy",
    "brier": "Brier score",
    "auc_micro": "AUC, micro",
    "auc_macro": "AUC, macro",
    "precision_micro": "Precision, micro",
    "precision_macro": "Precision, macro",
    "recall_micro": "Recall, micro",
    "recall_macro": "Recall, macro",
    "f_micro": "F, micro",
    "f_macro": "F, macro",
}


def measure(true: Integers, probabilities: Floats) -> dict[str, float]:
    """Percentages, but for the Brier score, which sums the squared error over the classes.

    The study's "micro" weights each class by its frequency, which scikit-learn calls `weighted`.
    Averages are over the classes that the test tokens hold.
    """
    predicted = probabilities.argmax(axis=1)
    is_true = np.eye(probabilities.shape[1], dtype=bool)[true]  # (tokens, classes)
    present, counts = np.unique(true, return_counts=True)
    precision, recall, f, _ = precision_recall_fscore_support(
        true, predicted, labels=present, zero_division=0
    )
    auc = [roc_auc_score(is_true[:, label], probabilities[:, label]) for label in present]
    scores = {
        "accuracy": 100 * float((predicted == true).mean()),
        "brier": float(((probabilities - is_true) ** 2).sum(axis=1).mean()),
    }
    for name, by_class in {"auc": auc, "precision": precision, "recall": recall, "f": f}.items():
        scores[f"{name}_micro"] = 100 * float(np.average(by_class, weights=counts))
        scores[f"{name}_macro"] = 100 * float(np.mean(by_class))
    return scores
