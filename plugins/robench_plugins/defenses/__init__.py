"""The built-in defenses."""

from robench import Entry, hookimpl


@hookimpl
def robench_defenses() -> list[Entry]:
    return [
        Entry(
            "remove-anomaly",
            f"{__name__}.remove_anomaly:RemoveAnomaly",
            "Deletes the injected users that the defender has labelled",
        ),
        Entry(
            "adversarial-training",
            f"{__name__}.adversarial_training:AdversarialTraining",
            "Trains against worst-case noise on the parameters",
        ),
        Entry(
            "hard-label", f"{__name__}.hard_label:HardLabel", "Weights users by a detector that trusts the noisy labels"
        ),
        Entry(
            "pdr",
            f"{__name__}.pdr:Pdr",
            "Weights users by a detector that treats the labels as priors and corrects them",
        ),
        Entry("ensemble", f"{__name__}.ensemble:Ensemble", "Majority vote of base models trained on samples of users"),
        Entry(
            "pca-filter",
            f"{__name__}.filter:PcaFilter",
            "Deletes the users who load least on the principal components",
        ),
        Entry(
            "fap",
            f"{__name__}.filter:FapFilter",
            "Spreads suspicion from labelled fakes over the rating graph, then deletes",
        ),
        Entry(
            "shortlist",
            f"{__name__}.shortlist:Shortlist",
            "Lets the recommender order only what a user's neighbours vote for, with a certified ceiling",
        ),
        Entry("filter", f"{__name__}.filter:Filter", "Deletes the users that any detector suspects most"),
        Entry("vat", f"{__name__}.vat:Vat", "Adversarial training with more noise for the users who are fitted well"),
        Entry("pamacf", f"{__name__}.pamacf:PamaCf", "Adversarial training with more noise for longer user embeddings"),
        Entry("apt", f"{__name__}.apt:Apt", "Adds helper users whose ratings lower the training error"),
        Entry("truncated-loss", f"{__name__}.truncated_loss:TruncatedLoss", "Ignores the ratings that fit worst"),
        Entry(
            "bloc-filter",
            f"{__name__}.bloc_filter:BlocFilter",
            "Deletes the blocs of similar users that move an item, with no labels and no quota",
        ),
    ]
