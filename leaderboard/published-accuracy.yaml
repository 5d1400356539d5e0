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
