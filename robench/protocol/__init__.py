"""The rules of an experiment: the split, the threat and what the defender sees."""
