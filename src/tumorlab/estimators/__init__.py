"""scikit-learn estimators and transformers. `fit` takes each row's patient as `groups`."""

from tumorlab.estimators.boosting import GradientBoosting
from tumorlab.estimators.cox import Cox
from tumorlab.estimators.dempster import DempsterShafer
from tumorlab.estimators.embeddings import SNE, SPE
from tumorlab.estimators.expansions import KernelFeatures, Splines
from tumorlab.estimators.forest import RandomForest
from tumorlab.estimators.image_network import ImageNetwork
from tumorlab.estimators.imputer import CopulaImputer
from tumorlab.estimators.key_features import KeyFeatures
from tumorlab.estimators.knn import KNN
from tumorlab.estimators.logistic import ElasticNetClassifier, Logistic
from tumorlab.estimators.lvq import LVQ
from tumorlab.estimators.nca import NCA
from tumorlab.estimators.networks import BackPropagation, ConvolutionalNetwork
from tumorlab.estimators.nrs import NRS
from tumorlab.estimators.panel import PanelSelector
from tumorlab.estimators.pnn import PNN
from tumorlab.estimators.prepare import Preparer
from tumorlab.estimators.projections import PCLDA, LinearDiscriminants, PrincipalComponents
from tumorlab.estimators.relevance import Emphasis, Relevance, Screen
from tumorlab.estimators.ridge import RidgeClassifier
from tumorlab.estimators.spdtrs import SPDTRS
from tumorlab.estimators.survival_trees import SurvivalBoosting, SurvivalForest
from tumorlab.estimators.svm import SVM
from tumorlab.estimators.tree_preparer import TreePreparer
from tumorlab.estimators.udlm import UDLM, UDLMClassifier
from tumorlab.estimators.unskew import Tamer, Unskewer

__all__ = [
    "KNN",
    "LVQ",
    "NCA",
    "NRS",
    "PCLDA",
    "PNN",
    "SNE",
    "SPDTRS",
    "SPE",
    "SVM",
    "UDLM",
    "BackPropagation",
    "ConvolutionalNetwork",
    "CopulaImputer",
    "Cox",
    "DempsterShafer",
    "ElasticNetClassifier",
    "Emphasis",
    "GradientBoosting",
    "ImageNetwork",
    "KernelFeatures",
    "KeyFeatures",
    "LinearDiscriminants",
    "Logistic",
    "PanelSelector",
    "Preparer",
    "PrincipalComponents",
    "RandomForest",
    "Relevance",
    "RidgeClassifier",
    "Screen",
    "Splines",
    "SurvivalBoosting",
    "SurvivalForest",
    "Tamer",
    "TreePreparer",
    "UDLMClassifier",
    "Unskewer",
]
