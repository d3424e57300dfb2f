"""Cuts tracks into manoeuvres with a dynamic Bayesian network.

`network` (pgmpy and BIF files) and `fitting` are left for the caller to import, as pgmpy takes
seconds to load.
"""

from explainers.manoeuvres.expert import expert_model
from explainers.manoeuvres.model import Model
from explainers.manoeuvres.offline import Recognition, recognise
from explainers.manoeuvres.online import OnlineRecogniser, recognise_online

__all__ = [
    "Model",
    "OnlineRecogniser",
    "Recognition",
    "expert_model",
    "recognise",
    "recognise_online",
]
