"""The weight of each of `relevance.signs`. scripts/fit_recall.py writes this file."""

BY_WORDS = {
    "always": 1.67,
    "pool": -0.24,
    "special words": 0.42,
    "holders": -1.66,
    "subject": 1.16,
    "name": 1.20,
    "one plain word": -0.52,
    "several words": 0.71,
    "log coverage": 0.94,
    "phrase": 0.44,
    "length": -0.52,
}

WITH_MEANING = {
    "always": -2.36,
    "pool": -0.02,
    "special words": 0.20,
    "holders": -0.98,
    "subject": 0.33,
    "name": 0.45,
    "coverage": 2.53,
    "cosine": 16.37,
    "crowd": -11.14,
    "generality": -7.35,
}
