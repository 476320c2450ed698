"""The pictures behind some scores, with the regions that drove them. It shows patients."""

import base64
import io

import numpy as np
from PIL import Image

from tumorlab.report.page import render
from tumorlab.results import ExplainedImage


def contact_sheet(images: list[ExplainedImage], *, is_validated: bool) -> str:
    return render(
        "contact_sheet.html", frames=images, is_validated=is_validated, as_data_uri=_as_data_uri
    )


def _as_data_uri(pixels: np.ndarray) -> str:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
