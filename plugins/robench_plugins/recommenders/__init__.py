"""The built-in recommenders."""

from robench import Entry, hookimpl


@hookimpl
def robench_recommenders() -> list[Entry]:
    return [
        Entry(
            "mf",
            f"{__name__}.mf:MatrixFactorization",
            "Matrix factorisation of explicit ratings, with biases by default",
        ),
        Entry(
            "graphrfi",
            f"{__name__}.graphrfi:GraphRfi",
            "Attention graph network trained jointly with a fraudster detector",
        ),
        Entry(
            "item-knn", f"{__name__}.item_knn.model:ItemKnn", "Item neighbours by Jaccard similarity, with time decay"
        ),
        Entry(
            "user-knn", f"{__name__}.user_knn.model:UserKnn", "A vote of the most similar users, which can be certified"
        ),
        Entry("bpr", f"{__name__}.bpr.model:Bpr", "Bayesian personalised ranking"),
        Entry("ncf", f"{__name__}.ncf:Ncf", "Neural collaborative filtering (NeuMF)"),
        Entry(
            "item-mean",
            "robench.evaluation.baselines:ItemMean",
            "Predicts each item's mean rating: the baseline for RMSE",
        ),
        Entry(
            "most-popular",
            "robench.evaluation.baselines:MostPopular",
            "Ranks items by their number of ratings: the baseline for NDCG",
        ),
        Entry("lightgcn", f"{__name__}.graph.lightgcn:LightGcn", "Linear graph convolution over the interactions"),
        Entry("ngcf", f"{__name__}.graph.ngcf:Ngcf", "Graph convolution with dense layers"),
        Entry("sgl", f"{__name__}.graph.sgl:Sgl", "LightGCN with a contrast between two thinned graphs"),
        Entry("simgcl", f"{__name__}.graph.simgcl:SimGcl", "LightGCN with a contrast between two noisy passes"),
        Entry("xsimgcl", f"{__name__}.graph.xsimgcl:XSimGcl", "LightGCN with a contrast between its own noisy layers"),
        Entry("sasrec", f"{__name__}.sasrec:SasRec", "Self-attention over each user's latest items, in their order"),
        Entry("ials", f"{__name__}.ials:Ials", "Weighted matrix factorisation by alternating least squares"),
        Entry("ease", f"{__name__}.ease:Ease", "Closed-form linear item-to-item model"),
        Entry("mult-vae", f"{__name__}.mult_vae:MultVae", "Variational autoencoder with a multinomial likelihood"),
    ]
