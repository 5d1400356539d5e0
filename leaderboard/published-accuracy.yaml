# The accuracy of top-N recommenders on public splits, with 64 factors where a model has any.
- {source: "Lee et al. 2024, supplement, Table 9", dataset: lastfm, split: {by: published, validation: 0.1},
   recommender: bpr, metric: recall@10, value: 0.1361}
- {source: "Lee et al. 2024, supplement, Table 9", dataset: lastfm, split: {by: published, validation: 0.1},
   recommender: lightgcn, metric: recall@10, value: 0.1741}
- {source: "Lee et al. 2024, supplement, Table 9", dataset: gowalla, split: {by: published, validation: 0.1},
   recommender: bpr, metric: recall@10, value: 0.0895}
- {source: "Lee et al. 2024, supplement, Table 9", dataset: gowalla, split: {by: published, validation: 0.1},
   recommender: lightgcn, metric: recall@10, value: 0.1182}
- {source: "The BARS leaderboard (Zhu et al. 2022)", dataset: gowalla, split: {by: published, validation: 0},
   recommender: bpr, metric: recall@20, value: 0.1627}
- {source: "The BARS leaderboard (Zhu et al. 2022)", dataset: gowalla, split: {by: published, validation: 0},
   recommender: item-knn-cosine, metric: recall@20, value: 0.1570}
- {source: "The BARS leaderboard (Zhu et al. 2022)", dataset: gowalla, split: {by: published, validation: 0},
   recommender: ease, metric: recall@20, value: 0.1765}
- {source: "LightGCN's README (He et al. 2020)", dataset: gowalla, split: {by: published, validation: 0},
   recommender: lightgcn, metric: recall@20, value: 0.1824}
- {source: "Lee et al. 2024, supplement, Table 9", dataset: lastfm, split: {by: published, validation: 0.1},
   recommender: ngcf, metric: recall@10, value: 0.1562}
- {source: "Lee et al. 2024, supplement, Table 9", dataset: lastfm, split: {by: published, validation: 0.1},
   recommender: simgcl, metric: recall@10, value: 0.1795}
- {source: "Lee et al. 2024, supplement, Table 9", dataset: lastfm, split: {by: published, validation: 0.1},
   recommender: xsimgcl, metric: recall@10, value: 0.1801}
- {source: "Lee et al. 2024, for LightGCN, since SGL has no figure", dataset: lastfm,
   split: {by: published, validation: 0.1}, recommender: sgl, metric: recall@10, value: 0.1741}
- {source: "S3-Rec's README (Zhou et al. 2020), whose copy orders a day's items differently", dataset: amazon-beauty,
   split: {by: last}, recommender: sasrec, metric: recall@10, value: 0.0605}
