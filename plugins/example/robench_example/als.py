"""A black-box recommender: robench sees only ``fit`` and the scores."""

from implicit.cpu.als import AlternatingLeastSquares
from pydantic import PositiveFloat, PositiveInt
from scipy.sparse import csr_matrix

from robench import Model, Recommender, TrainingData


class ImplicitAls(Recommender):
    """Hu, Koren and Volinsky, "Collaborative Filtering for Implicit Feedback Datasets", ICDM 2008."""

    factors: PositiveInt = 8
    """The number of factors."""
    regularization: PositiveFloat = 10.0
    """The ridge penalty."""

    def fit(self, data: TrainingData) -> Model:
        als = AlternatingLeastSquares(self.factors, self.regularization, num_threads=1, random_state=data.seed)
        als.fit(csr_matrix(data.train.interactions()), show_progress=False)
        user_factors, item_factors = data.tensor(als.user_factors), data.tensor(als.item_factors)
        return Model(lambda users: user_factors[users] @ item_factors.T)
