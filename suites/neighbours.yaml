name: neighbours
description: The certificate for nearest neighbours beside most-popular's, under the split of the PORE paper
datasets: [ml-100k, {name: ml-1m, times: false}, lastfm]
recommenders: [user-knn, most-popular]
certifiers: [{name: neighbours, fake_users: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}]
split: {test: 0.25, validation: 0, per_user: true}
seeds: [0, 1, 2]
