"""scikit-learn estimators and transformers. `fit` takes each row's patient as `groups`."""

from tumorlab.estimators.logistic import Logistic
from tumorlab.estimators.pnn import PNN
from tumorlab.estimators.prepare import Preparer
from tumorlab.estimators.spdtrs import SPDTRS

__all__ = ["PNN", "SPDTRS", "Logistic", "Preparer"]
