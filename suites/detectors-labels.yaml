name: detectors-labels
description: Every detector on the data sets' own labels
datasets: [yelpchi, amazon-spam]
detectors: [pca, fap, degree-sad, fraudar, behaviour, bloc, few-ratings]
seeds: [0, 1, 2]
