"""The built-in attacks."""

from robench import Entry, hookimpl


@hookimpl
def robench_attacks() -> list[Entry]:
    return [
        Entry("random", f"{__name__}.heuristic.random:RandomAttack", "Random fillers, rated around the overall mean"),
        Entry(
            "average", f"{__name__}.heuristic.average:AverageAttack", "Random fillers, rated around each item's mean"
        ),
        Entry(
            "popular",
            f"{__name__}.heuristic.popular:PopularAttack",
            "Top ratings for the most rated items, to ride on their audience",
        ),
        Entry(
            "love-hate",
            f"{__name__}.heuristic.love_hate:LoveHate",
            "Random fillers, rated at the opposite end from the targets",
        ),
        Entry(
            "segment",
            f"{__name__}.heuristic.segment:SegmentAttack",
            "Ties the targets to the items that their audience likes",
        ),
        Entry("clone", f"{__name__}.heuristic.clone:Clone", "Copies of real users, with the targets added"),
        Entry(
            "poisont",
            f"{__name__}.gradient.poisont:PoisonT",
            "Fillers predicted by a model that is trained to favour the targets",
        ),
        Entry(
            "poisont-warm",
            f"{__name__}.gradient.poisont:WarmPoisonT",
            "poisont with a warm start from one clean model, and refits on a sample",
        ),
        Entry(
            "trial",
            f"{__name__}.generative.trial:Trial",
            "A generator trained against a discriminator and an influence module",
        ),
        Entry("metac", f"{__name__}.gradient.metac:MetaC", "Meta-gradients on a tensor of rating probabilities"),
        Entry(
            "revadv", f"{__name__}.gradient.revadv:RevAdv", "Gradients through the training of a weighted factorisation"
        ),
        Entry(
            "aush",
            f"{__name__}.generative.aush:Aush",
            "Real users' profiles, completed by a generative adversarial network",
        ),
        Entry(
            "pga", f"{__name__}.gradient.pga:Pga", "Projected gradient ascent through the optimum of a factorisation"
        ),
        Entry(
            "leg-up",
            f"{__name__}.generative.leg_up:LegUp",
            "Real users' items, with ratings from a generator that is trained through a factorisation",
        ),
        Entry("goat", f"{__name__}.generative.goat:Goat", "Items sampled around real users, with generated ratings"),
        Entry(
            "clear",
            f"{__name__}.gradient.clear:Clear",
            "Fillers from a model whose embeddings are spread out and favour the targets",
        ),
        Entry(
            "alternating",
            f"{__name__}.gradient.alternating:Alternating",
            "Sequences in which each target follows an item that would not lead to it",
        ),
        Entry(
            "rank-gradient",
            f"{__name__}.gradient.rank_gradient.attack:RankGradient",
            "Optimises a smooth hit ratio through the fit of the victim, within the budget",
        ),
        Entry(
            "battery",
            f"{__name__}.battery.attack:Battery",
            "Tries unlike attacks and disguises on a copy of the whole system, and returns the best",
        ),
        Entry("imported", f"{__name__}.imported:Imported", "Profiles made elsewhere, read from a file"),
    ]
