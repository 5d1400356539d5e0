from .api import run as run
from .compiling import compiled as compiled
from .contracts.attack import Attack as Attack, AttackContext as AttackContext, Goal as Goal, Profiles as Profiles
from .contracts.certifier import (
    Ballot as Ballot,
    BaseCertifier as BaseCertifier,
    Certificate as Certificate,
    Certifier as Certifier,
    SystemCertifier as SystemCertifier,
    Votes as Votes,
)
from .contracts.defense import Defense as Defense
from .contracts.detector import Detector as Detector
from .contracts.method import Method as Method, Parameters as Parameters, Share as Share
from .contracts.parts import ByName as ByName
from .contracts.recommender import Model as Model, Recommender as Recommender, TrainingData as TrainingData
from .contracts.source import DataSource as DataSource
from .contracts.system import System as System
from .contracts.white_box import (
    ALL as ALL,
    Hypergradient as Hypergradient,
    Items as Items,
    SoftRatings as SoftRatings,
    WhiteBox as WhiteBox,
)
from .data.dataset import Dataset as Dataset
from .data.ratings import Ratings as Ratings, places_within as places_within
from .data.scale import Scale as Scale
from .devices import free_memory as free_memory, require_memory as require_memory, rows_per_chunk as rows_per_chunk
from .errors import InputError as InputError, MethodError as MethodError, Skip as Skip
from .evaluation.detection import auc as auc
from .evaluation.metrics import Cutoffs as Cutoffs
from .hookspecs import Entry as Entry, hookimpl as hookimpl
from .protocol.poisoning import with_fakes as with_fakes
from .protocol.scenario import Scenario as Scenario
from .protocol.split import Split as Split
from .protocol.threat import Threat as Threat
from .registry import method as method, name_of as name_of
from .results import Record as Record, Results as Results
from .seeds import derive_seed as derive_seed, seeded as seeded
from .training.edges import edge_dot as edge_dot, edge_sum as edge_sum
from .training.negatives import NegativeSampler as NegativeSampler
from .training.network import (
    Batch as Batch,
    Examples as Examples,
    Network as Network,
    Objective as Objective,
    Triples as Triples,
    in_batches as in_batches,
)
from .training.sequences import SequenceNetwork as SequenceNetwork
from .training.stopping import Schedule as Schedule
from .training.trainer import GradientRecommender as GradientRecommender, TrainedModel as TrainedModel, train as train
