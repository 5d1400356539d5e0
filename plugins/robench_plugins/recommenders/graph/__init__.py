"""The recommenders that convolve embeddings over the graph of users and items."""
