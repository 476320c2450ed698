"""Making a model of a published equation."""

from os import PathLike

from tumorlab.io.output import check_output_file
from tumorlab.io.toml import read_toml
from tumorlab.model.definition import model_of
from tumorlab.model.model import Model
from tumorlab.options import DefineOptions
from tumorlab.options.declaration import takes
from tumorlab.workflows.provenance import versions


@takes(DefineOptions)
def define(equation: str | PathLike[str], options: DefineOptions) -> Model:
    """Turn a published logistic or Cox equation into a model, for `predict` and `evaluate`.

    Parameters
    ----------
    equation : path
        A TOML file with its outcome, columns and coefficients.

    Returns
    -------
    Model
        The model, which has no training data.
    """
    if out := options.out_path:
        check_output_file(out, [equation], overwrite=options.overwrite)
    model = model_of(read_toml(equation), dict(versions()))
    if out:
        model.save(out)
    return model
