import base64

import cv2
import numpy as np
from django import template
from numpy.typing import NDArray

register = template.Library()


@register.filter
def heat_address(values: NDArray[np.float64]) -> str:
    """A PNG of the values, scaled to their peak, as a data address."""
    levels = np.rint(255 * values / (values.max() or 1)).astype(np.uint8)
    png = cv2.imencode(".png", cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO))[1]
    return f"data:image/png;base64,{base64.b64encode(png.data).decode()}"
