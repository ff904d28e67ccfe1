"""The weight of each of `relevance.signs`. scripts/fit_recall.py writes this file."""

BY_WORDS = {
    "always": 1.77,
    "pool": -0.24,
    "special words": 0.38,
    "holders": -1.75,
    "subject": 1.15,
    "name": 1.18,
    "one plain word": -0.61,
    "several words": 0.77,
    "log coverage": 0.98,
    "phrase": 0.38,
    "length": -0.58,
}

WITH_MEANING = {
    "always": -2.33,
    "pool": -0.02,
    "special words": 0.21,
    "holders": -1.21,
    "subject": 0.38,
    "name": 0.46,
    "coverage": 2.59,
    "cosine": 16.38,
    "crowd": -10.89,
    "generality": -7.36,
}
