"""What `printed.html` calls."""

from tumorlab.report.printed.equation import (
    can_print,
    describe_example,
    describe_notation,
    equation_lines,
)
from tumorlab.report.printed.nomogram import why_no_nomogram
from tumorlab.report.printed.wording import describe_fit, describe_points, why_no_points

FUNCTIONS = {
    function.__name__: function
    for function in (
        *(can_print, equation_lines, describe_notation, describe_example),
        *(describe_fit, describe_points, why_no_points, why_no_nomogram),
    )
}
