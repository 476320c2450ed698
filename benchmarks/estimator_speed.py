"""Each estimator beside the library that does the same job."""

import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import ensemble
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KernelDensity, KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from timing import COMMAND, compare, group, peak_megabytes, report, table, timed

import tumorlab
from tumorlab import estimators as ours
from tumorlab.resampling.dataset import Dataset
from tumorlab.solvers.spread import best_spread


@group
def pnn():
    X, y = table(60_000, 12)
    (new, X), (truth, y) = np.split(X, [10_000]), np.split(y, [10_000])
    network = ours.PNN(spread=0.75).fit(X, y)
    network.predict_proba(new[:9])
    densities = [
        KernelDensity(bandwidth=0.75 / np.sqrt(2 * np.log(2))).fit(X[y == k]) for k in (0, 1)
    ]
    peers = {
        "`KernelDensity`": lambda: [density.score_samples(new) for density in densities],
        "blocked `rbf_kernel`": lambda: [
            rbf_kernel(block, X, gamma=np.log(2) / 0.75**2) @ np.eye(2)[y]
            for block in np.split(new, 100)
        ],
    }
    peak = peak_megabytes(lambda: network.predict_proba(new))
    compare(
        "PNN, score 10,000 against 50,000 x 12",
        lambda: network.predict_proba(new),
        peers,
        f"{peak:.0f} MB",
    )
    sample = Dataset.of(*table(4000, 30))
    one_pass = ours.PNN(spread=1).fit_step(sample)
    best_spread(sample)
    compare(
        "PNN, try 16 spreads, 4,000 x 30",
        lambda: best_spread(sample),
        {"one scoring pass": lambda: one_pass(sample.X)},
    )
    for n in (500, 5000, 50_000):
        full, compact = (ours.PNN(pattern_share=share).fit(X[:n], y[:n]) for share in (1.0, 0.1))
        (slow, a), (fast, b) = (
            timed(lambda m=m: m.predict_proba(new)[:, 1]) for m in (full, compact)
        )
        lost = roc_auc_score(truth, a) - roc_auc_score(truth, b)
        report(
            f"Compact PNN of {n:,} rows, score 10,000",
            fast,
            {"full": slow},
            f"AUROC lost {lost:.4f}",
        )


@group
def spdtrs():
    ours.SPDTRS().fit(*table(100, 30))
    for n in (10_000, 100_000):
        data = table(n, 30)
        for xi in (0.25, "auto"):
            report(
                f"SPDTRS, {n:,} x 30, xi {xi}",
                timed(lambda d=data, xi=xi: ours.SPDTRS(xi=xi).fit(*d))[0],
            )


@group
def reading():
    tumorlab.demo(no_validation=True)
    for n, n_columns in ((100_000, 30), (1_000_000, 30), (200, 20_000)):
        X, y = table(n, n_columns - 4 if n_columns == 30 else n_columns)
        frame = pd.DataFrame(X.round(4)).add_prefix("m")
        if n_columns == 30:
            frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.02)
            frame = frame.assign(
                patient=np.arange(n) // 2,
                sex=np.where(X[:, 0] > 0, "F", "M"),
                age=(60 + 9 * X[:, 1]).round(),
            )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "t.csv")
            frame.assign(cancer=y).to_csv(path, index=False)
            compare(
                f"Read and audit {n:,} x {n_columns:,}",
                lambda path=path: tumorlab.audit(path, target="cancer"),
                {"`pandas.read_csv` alone": lambda path=path: pd.read_csv(path)},
            )


def dual_objective(points, coef, gamma):
    blocks = np.array_split(np.arange(len(points)), len(points) // 1000 + 1)
    return (
        np.abs(coef).sum()
        - sum(coef[b] @ rbf_kernel(points[b], points, gamma=gamma) @ coef for b in blocks) / 2
    )


def svm_case(n, n_columns, C, gamma):
    X, y = table(n + 5000, n_columns)
    new, X, y = X[n:], X[:n], y[:n]
    seconds, own = timed(lambda: ours.SVM(C=C, gamma=gamma).fit(X, y))
    libsvm_seconds, libsvm = timed(lambda: SVC(C=C, gamma=gamma).fit(X, y))
    peers = {"`SVC`": libsvm_seconds}
    if find_spec("sklearnex") and n > 500:
        from sklearnex.svm import SVC as IntelSVC

        peers["intelex"] = timed(lambda: IntelSVC(C=C, gamma=gamma).fit(X, y))[0]
    objective = dual_objective(own.machine_.points, own.machine_.weights[:, 0], gamma)
    gap = objective / dual_objective(libsvm.support_vectors_, libsvm.dual_coef_[0], gamma) - 1
    (fast, mine), (slow, theirs) = (timed(lambda m=m: m.predict(new)) for m in (own, libsvm))
    name = f"{n:,} x {n_columns}, C {C:g}, gamma {gamma:g}"
    report(
        f"SVM fit, {name}",
        seconds,
        peers,
        f"objective {gap:+.0e}; {(mine != theirs).sum()} of 5,000 decisions differ",
    )
    if n > 500:
        report(f"SVM, score 5,000 with {len(own.machine_.points):,} vectors", fast, {"`SVC`": slow})
    return X, y, libsvm_seconds


@group
def svm():
    ours.SVM().fit(*table(3000, 12))
    for case in ((12, 100, 1), (30, 1, 0.03), (4, 100, 1), (200, 10, 0.005)):
        svm_case(500, *case)
    X, y, bare_fit = svm_case(40_000, 12, 100, 1)
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X).add_prefix("m").assign(cancer=y).to_csv(Path(folder, "t.csv"), index=False)
        words = "train t.csv --target cancer --method svm --set C=100 --set gamma=1"
        words += " --no-validation --out run --overwrite"
        seconds, _ = timed(
            lambda: subprocess.run(
                [COMMAND, *words.split()], cwd=folder, check=True, capture_output=True
            )
        )
    report("`train --method svm`, the same table", seconds, {"one `SVC` fit": bare_fit})
    for case in ((30, 1, 0.03), (6, 100, 1)):
        svm_case(40_000, *case)


@group
def reducers():
    X, y = table(2000, 30)
    ours.NCA().fit(X[:100], y[:100])
    for k in (2, 10, 30):
        models = ours.NCA(n_components=k), NeighborhoodComponentsAnalysis(k, init="pca")
        (fast, a), (slow, b) = (timed(lambda m=m: m.fit_transform(X, y)) for m in models)
        hits = [
            (
                softmax(-cdist(Z, Z, "sqeuclidean") - 1e30 * np.eye(2000), axis=1)
                * (y[:, None] == y)
            ).sum()
            / 2000
            for Z in (a, b)
        ]
        report(
            f"NCA, 2,000 x 30 to {k}",
            fast,
            {"scikit-learn": slow},
            "objective {:.4f} against {:.4f}".format(*hits),
        )
    for X, y in (load_breast_cancer(return_X_y=True), table(3000, 15)):
        draws = [
            np.random.default_rng(i).permutation(len(y))[: int(0.3 * len(y))] for i in range(1000)
        ]
        ours.KeyFeatures(n_voters=2).fit(X, y)
        compare(
            f"1,000 voting trees, {len(y):,} x {X.shape[1]}",
            lambda X=X, y=y: ours.KeyFeatures().fit(X, y),
            {
                "loop over scikit-learn": lambda X=X, y=y, draws=draws: [
                    DecisionTreeClassifier().fit(X[r], y[r]).feature_importances_ for r in draws
                ]
            },
        )
    X, y = table(50_000, 30)
    for model in (ours.NRS(), ours.SNE(), ours.SPE(), ours.KNN()):
        apply = getattr(model, "transform", None) or model.predict
        model.fit(X[:99], y[:99]), apply(X[:9])

        def job(model=model, apply=apply):
            return model.fit(X, y), apply(X)

        peers = (
            {"scikit-learn": timed(lambda: KNeighborsClassifier(10).fit(X, y).predict(X))[0]}
            if isinstance(model, ours.KNN)
            else {}
        )
        report(
            f"{type(model).__name__}, fit and apply, 50,000 x 30",
            timed(job)[0],
            peers,
            f"{peak_megabytes(job):.0f} MB",
        )


@group
def learners():
    pairs = {
        "Logistic": (ours.Logistic(), LogisticRegression()),
        "Random forest": (
            ours.RandomForest(),
            ensemble.RandomForestClassifier(200, max_features=0.3, min_samples_leaf=2, n_jobs=-1),
        ),
        "Extra trees": (
            ours.RandomForest(n_cuts=1),
            ensemble.ExtraTreesClassifier(200, max_features=0.3, min_samples_leaf=2, n_jobs=-1),
        ),
        "Boosting": (
            ours.GradientBoosting(),
            lightgbm.LGBMClassifier(
                n_estimators=300,
                learning_rate=0.05,
                max_depth=3,
                reg_lambda=3,
                subsample=0.7,
                subsample_freq=1,
                verbose=-1,
            ),
        ),
        "Perceptron": (
            ours.BackPropagation(),
            MLPClassifier(10, "logistic", alpha=0.3, solver="lbfgs", random_state=0),
        ),
    }
    for n in (500, 20_000):
        X, y = table(n + 5000, 30)
        for name, models in pairs.items():
            models[0].fit(X[:99], y[:99])
            (fast, a), (slow, b) = (
                timed(lambda m=m, X=X, y=y, n=n: m.fit(X[:n], y[:n])) for m in models
            )
            losses = [log_loss(y[n:], model.predict_proba(X[n:])) for model in (a, b)]
            report(
                f"{name} fit, {n:,} x 30",
                fast,
                {f"`{type(b).__name__}`": slow},
                "log loss {:.3f} against {:.3f}".format(*losses),
            )
