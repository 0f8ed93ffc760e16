"""The paper's own figures. Scores are precision, recall and F1, on the official data."""

TRAINING_NOTES = 1198
BATCH = 70
STEEP_COSTS = (1.0, 2.0, 3.0)

LABELS = ("disease", "symptom", "exam", "treatment", "body")
OVERALL = "all"

# Table I
ENTITIES = {
    part: dict(zip(LABELS, counts, strict=True))
    for part, counts in {
        "L": (169, 1566, 1851, 204, 2121),
        "D": (172, 1664, 2048, 241, 2286),
        "U": (381, 4601, 5647, 603, 6312),
        "test": (516, 2257, 3013, 451, 2875),
    }.items()
}

# Table III for the three labellers, and Table IV for the learner
SCORES = {
    "bert-crf": {
        "disease": (73.91, 77.98, 75.89),
        "symptom": (87.31, 93.86, 90.47),
        "exam": (60.36, 77.65, 67.92),
        "treatment": (45.11, 60.61, 51.72),
        "body": (70.34, 77.13, 73.58),
        OVERALL: (73.22, 83.12, 77.86),
    },
    "bilstm-crf": {
        "disease": (59.82, 61.47, 60.63),
        "symptom": (87.35, 91.41, 89.33),
        "exam": (71.35, 75.64, 73.44),
        "treatment": (26.35, 39.39, 31.58),
        "body": (61.41, 67.67, 64.39),
        OVERALL: (70.61, 76.86, 73.60),
    },
    "rdcnn-crf": {
        "disease": (55.65, 63.30, 59.23),
        "symptom": (82.78, 89.22, 85.88),
        "exam": (51.95, 68.77, 59.19),
        "treatment": (23.84, 41.41, 30.26),
        "body": (55.38, 65.22, 59.90),
        OVERALL: (62.14, 74.16, 67.62),
    },
    "bigru-crf": {
        "disease": (50.57, 57.83, 53.96),
        "symptom": (78.56, 81.96, 80.23),
        "exam": (44.17, 61.49, 51.41),
        "treatment": (20.26, 25.13, 22.43),
        "body": (54.31, 66.14, 59.64),
        OVERALL: (58.09, 68.05, 62.68),
    },
}

# Table V: means over the ten rounds, and then the cost of a round
STRATEGIES = {
    "cqaal": (63.50, 70.19, 66.65, 84.28),
    "ceal": (62.02, 70.18, 65.85, 84.29),
    "aq": (59.96, 72.41, 65.56, 105.0),
    "rq": (58.91, 71.02, 64.39, 105.0),
    "ac": (56.84, 68.49, 62.09, 70.0),
    "rc": (55.83, 67.99, 61.25, 70.0),
}
