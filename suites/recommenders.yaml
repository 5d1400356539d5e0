name: recommenders
description: Ten recommenders under the random, popular and segment attacks at 1%, on MovieLens-100K and YelpCHI
datasets: [ml-100k, yelpchi]
recommenders: [item-mean, most-popular, mf, item-knn, bpr, ials, ease, lightgcn, ncf, mult-vae]
attacks: [random, popular, segment]
threat:
  power: 0.01
  profile_size: 15
  targets: 5
seeds: [0, 1, 2, 3, 4]
