# Jia, Liu, Hu and Gong, "PORE: Provably Robust Recommender Systems against Data Poisoning Attacks", USENIX Security
# 2023. The output of the authors' program on their published votes: s = 200, N' = 1, T = 100,000, alpha = 0.001.
- {source: Jia et al. 2023, dataset: ml-100k, recommender: item-knn, certifier: pore-paper, metric: precision@10, value: 0.333}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: item-knn, certifier: pore-paper, fake_users: 0, metric: certified_precision@10, value: 0.28059}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: item-knn, certifier: pore-paper, fake_users: 1, metric: certified_precision@10, value: 0.14104}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: item-knn, certifier: pore-paper, fake_users: 2, metric: certified_precision@10, value: 0.093}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: item-knn, certifier: pore-paper, fake_users: 3, metric: certified_precision@10, value: 0.06416}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: item-knn, certifier: pore-paper, fake_users: 5, metric: certified_precision@10, value: 0.02312}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: item-knn, certifier: pore-paper, fake_users: 8, metric: certified_precision@10, value: 0.00244}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: bpr-paper, certifier: pore-paper, metric: precision@10, value: 0.341}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: bpr-paper, certifier: pore-paper, fake_users: 0, metric: certified_precision@10, value: 0.28876}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: bpr-paper, certifier: pore-paper, fake_users: 1, metric: certified_precision@10, value: 0.14327}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: bpr-paper, certifier: pore-paper, fake_users: 2, metric: certified_precision@10, value: 0.09703}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: bpr-paper, certifier: pore-paper, fake_users: 3, metric: certified_precision@10, value: 0.06596}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: bpr-paper, certifier: pore-paper, fake_users: 5, metric: certified_precision@10, value: 0.02842}
- {source: Jia et al. 2023, dataset: ml-100k, recommender: bpr-paper, certifier: pore-paper, fake_users: 8, metric: certified_precision@10, value: 0.00138}
# From the authors' talk: plain accuracy on MovieLens-1M, alone and as an ensemble with s = 1,000.
- {source: Jia et al. 2023, dataset: ml-1m, recommender: bpr-paper, metric: precision@10, value: 0.324449}
- {source: Jia et al. 2023, dataset: ml-1m, recommender: bpr-paper, certifier: pore-1000-users, metric: precision@10, value: 0.362945}
