"""What the columns of the tables mean."""

import re

RANKS = (
    "One more than the number of entries that beat it, with = where entries share one. An entry beats another if a t "
    "test, paired by seed or target, tells them apart. The tests of a table are corrected together, so that about 5% "
    "at most of its wins are false (Benjamini and Hochberg)."
)
MEANINGS = {
    "Rank": RANKS,
    "Beaten by": 'The entries that beat it. "All down to" counts from the top of the ranking.',
    "System": "A recommender, with its defense if it has one.",
    "Price": "The fewest fake users with which a known attack reaches the goal. Higher is more robust.",
    "Certified floor|Certified price@.*": "No attack at all, known or not, reaches the goal with fewer fake users.",
    "Cheapest attack": "The attack that most often set the price, and which of its members won.",
    "Share of users": "The price as a share of the real users.",
    "Against no defense": "How many times the defense multiplies its recommender's price, paired by target.",
    "Against .*": "The ratio of the two prices, paired by target.",
    r"HR@(\d+)": r"The hit ratio: the share of the real users who have a target among their \1 recommendations.",
    r"NDCG@(\d+)": r"Accuracy, from 0 to 1: how high the users' held-out items stand in their lists of \1.",
    r"Precision@(\d+)": r"The share of a list of \1 that is among its user's held-out items.",
    r"Coverage@(\d+)": r"The share of the catalogue that is in some real user's list of \1.",
    "RMSE": "The root of the mean squared error of the predicted ratings. Lower is more accurate.",
    r"NDCG@\d+ lost|RMSE added": "By what share the defense worsens this measure when nobody attacks.",
    "AUC": "The chance that a fake user gets a higher anomaly score than a real one. 0.5 is guessing.",
    "Lift": "The rise in the hit ratio over the undefended run without an attack. Higher is stronger.",
    "Fall": "The fall in the hit ratio from the undefended run without an attack. Higher is stronger.",
    "Worst case": "How far the hit ratio ends from that of the undefended run without an attack, under the attack that "
    "moves it most. Lower is more robust, and burying the targets counts as much as promoting them.",
    "Under": "The attack behind the worst case.",
    "Clean shift": "What the defense does to the hit ratio when nobody attacks.",
    "Baseline": "The accuracy of most-popular, or of item-mean where ratings are predicted.",
    "Note": "How the attack was made: white-box if it knew the model, transferred if it was made against another.",
    "tau.*": "The share of the fake users that the defender has labelled.",
    "e = .*": "The bound that holds under every attack with so many fake users.",
    "Holds for": "The model that the bound is proved for. An ideal ensemble has all possible base models.",
}


def meaning(column: str) -> str:
    matches = ((re.fullmatch(pattern, column), text) for pattern, text in MEANINGS.items())
    return next((match.expand(text) for match, text in matches if match), "")
