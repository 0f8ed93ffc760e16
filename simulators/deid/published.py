"""The study's own results, on 100 Swedish health records."""

SCORES = {
    "accuracy": {"uncertain": 97.39, "random": 97.55, "certain": 97.90},
    "brier": {"uncertain": 0.0432, "random": 0.0398, "certain": 0.0353},
    "auc_micro": {"uncertain": 94.03, "random": 95.40, "certain": 95.18},
    "auc_macro": {"uncertain": 94.62, "random": 95.80, "certain": 95.87},
    "precision_micro": {"uncertain": 96.77, "random": 96.95, "certain": 97.52},
    "precision_macro": {"uncertain": 70.24, "random": 74.76, "certain": 77.29},
    "recall_micro": {"uncertain": 97.39, "random": 97.55, "certain": 97.90},
    "recall_macro": {"uncertain": 31.77, "random": 41.28, "certain": 54.60},
    "f_micro": {"uncertain": 96.62, "random": 96.89, "certain": 97.46},
    "f_macro": {"uncertain": 37.71, "random": 48.24, "certain": 60.76},
}
