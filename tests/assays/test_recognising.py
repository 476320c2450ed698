import numpy as np
import pandas as pd
import pytest
from cohorts import cohort_of
from expression import counts, framed, genes_of, tpm, with_genes

import tumorlab

RNG = np.random.default_rng(0)
COUNTS = counts(40, n_genes=300)
READS = genes_of(COUNTS).to_numpy()
Y = COUNTS.cancer.to_numpy()
SHAPE = (40, 600)


def column(cohort, name):
    return cohort.X[:, [kind.name for kind in cohort.predictors].index(name)]


def log_cpm(reads):
    return np.log2(1 + 1e6 * reads / reads.sum(axis=1, keepdims=True))


def symbols(frame):
    names = [
        f"{'ABCDEFGHJK'[j % 10]}{'LMNPQRSTUV'[j // 10 % 10]}K{j // 100 or ''}" for j in range(300)
    ]
    return frame.rename(columns=dict(zip(genes_of(frame), names, strict=True)))


def radiomics():
    size = RNG.lognormal(0, 0.7, (40, 1))
    powers = RNG.choice([0, 0, 0.02, 1, 2, 3, -1], 600)
    return 10 ** RNG.uniform(-3, 6, 600) * size**powers * RNG.lognormal(0, 0.01, SHAPE)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (READS, "counts"),
        (READS[:, :80], "counts"),
        (genes_of(counts(40, per_gene=2)).to_numpy(), "counts"),
        (READS * np.where(RNG.random(300) < 0.5, RNG.uniform(0.8, 1, READS.shape), 1), "counts"),
        (genes_of(tpm(40)).to_numpy(), "intensities"),
        (genes_of(tpm(40)).to_numpy().round(2) * RNG.lognormal(-4, 0.2, (40, 1)), "intensities"),
        ((genes_of(tpm(40)).to_numpy() * 1e5).round(), "intensities"),
        (np.log2(genes_of(tpm(40)).to_numpy()), "as given"),
        (RNG.beta(0.5, 0.5, SHAPE), "as given"),
        (RNG.normal(size=SHAPE), "as given"),
        (RNG.binomial(1, 0.1, SHAPE), None),
        (RNG.binomial(2, RNG.uniform(0, 0.5, 600), SHAPE), None),
        (RNG.integers(-2, 3, SHAPE), None),
        (RNG.poisson(2, SHAPE), None),
        (RNG.normal(RNG.uniform(0, 255, 600), 80, SHAPE).clip(0, 255).round(), "as given"),
        (RNG.lognormal(RNG.uniform(1, 6, 120), 0.4, (40, 120)).round(), None),
        (radiomics(), None),
    ],
    ids=[
        *("counts", "a panel", "sparse", "RSEM", "TPM", "FPKM", "proteomics", "logged", "betas"),
        *("z-scores", "mutations", "genotypes", "calls", "copies", "pixels", "clinic", "radiomics"),
    ],
)
def test_the_values_say_what_was_measured(values, kind):
    cohort = cohort_of(framed(values, Y), "cancer")
    assert (cohort.assay and cohort.assay.kind) == kind
    name = cohort.predictors[0].name
    j = int(name[4:])
    by_kind = {"counts": log_cpm, "intensities": lambda x: np.log2(x + 1)}
    expected = by_kind.get(kind, lambda x: x)(values)[:, j]
    np.testing.assert_allclose(column(cohort, name), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("named", [lambda frame: frame, symbols], ids=["accessions", "symbols"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_clinical_columns_beside_counts_are_left_alone(named, shuffled):
    rng = np.random.default_rng(1)
    clinic = {"AGE": rng.integers(30, 90, 40), "platelets": rng.integers(150_000, 300_000, 40)}
    clinic |= {"albumin": rng.normal(40, 4, 40), "tp53_mutant": rng.integers(0, 2, 40)}
    frame = pd.concat([pd.DataFrame(clinic), named(COUNTS)], axis=1)
    cohort = cohort_of(
        frame.sample(frac=1, axis=1, random_state=0) if shuffled else frame, "cancer"
    )
    np.testing.assert_array_equal(cohort.depths, READS.sum(axis=1))
    for name, values in clinic.items():
        np.testing.assert_array_equal(column(cohort, name), values)


def test_a_clinical_column_named_like_a_gene_is_told_by_its_place_and_values():
    frame = symbols(COUNTS).assign(WBC=np.random.default_rng(0).integers(5000, 7000, 40))
    np.testing.assert_array_equal(cohort_of(frame, "cancer").depths, READS.sum(axis=1))


def test_a_total_of_reads_is_neither_a_gene_nor_a_predictor():
    cohort = cohort_of(COUNTS.assign(library_size=READS.sum(axis=1)), "cancer")
    assert "library_size" not in cohort.features
    np.testing.assert_array_equal(cohort.depths, READS.sum(axis=1))


def test_no_count_is_a_code_for_a_gap():
    reads = READS[:, :200].copy()
    reads[:, 0], reads[:, 1] = RNG.integers(12, 30, 40), RNG.integers(400, 500, 40)
    reads[:4, 0], reads[4:8, 0], reads[:2, 1] = 999, 99, 0
    cohort = cohort_of(framed(reads, Y), "cancer")
    assert not np.isnan(cohort.X).any()
    assert not {f.kind for f in cohort.findings} & {"missing_code", "possible_missing_code"}


def test_choosing_predictors_changes_no_depth():
    first, second, *rest = (kind.name for kind in cohort_of(COUNTS, "cancer").predictors)
    expected = log_cpm(READS)[:, int(first[4:])]
    for options in ({"drop": rest}, {"predictors": [first, second]}):
        np.testing.assert_allclose(
            column(cohort_of(COUNTS, "cancer", **options), first), expected, 1e-6
        )
    run = tumorlab.train(COUNTS, formula=f"cancer ~ {first}", no_validation=True)
    np.testing.assert_allclose(column(run.cohort, first), expected, 1e-6)


def test_a_gene_with_few_reads_is_left_out_unless_it_is_named():
    frame = COUNTS.assign(ENSG00000000007=np.arange(40) % 3)
    assert "ENSG00000000007" not in cohort_of(frame, "cancer").features
    assert "ENSG00000000007" in cohort_of(frame, "cancer", keep="ENSG00000000007").features


def test_the_audit_knows_a_library_that_was_sequenced_twice():
    deeper = with_genes(COUNTS, np.random.default_rng(0).poisson(4 * READS))
    groups = cohort_of(pd.concat([COUNTS, deeper]), "cancer").groups
    np.testing.assert_array_equal(groups[:40], groups[40:])


def test_an_empty_library_is_refused():
    with pytest.raises(tumorlab.InputError, match="no gene has a read"):
        cohort_of(with_genes(COUNTS, READS * (np.arange(40) != 3)[:, None]), "cancer")


def test_a_matrix_is_all_genes_but_for_the_unassigned_reads(tmp_path):
    names = [f"S{i}x" for i in range(40)]
    matrix = genes_of(COUNTS).set_axis(names).assign(__no_feature=READS.sum(axis=1) // 3).T
    matrix.to_csv(tmp_path / "counts.csv")
    sheet = pd.DataFrame({"sample": names, "cancer": Y, "ENSG99": np.arange(40) % 7 + 50})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    cohort = cohort_of(tmp_path / "sheet.csv", "cancer", with_=[tmp_path / "counts.csv"])
    np.testing.assert_array_equal(cohort.depths, READS.sum(axis=1))
    assert "__no_feature" not in cohort.features
