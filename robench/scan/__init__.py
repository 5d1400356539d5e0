"""Looking for campaigns of fake accounts in a log, with no recommender and no attack."""
