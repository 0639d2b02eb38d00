"""Loading of SAM 2 weights."""

from transformers import Sam2Model

from ml.vision.base import loading_weights
from ml.vision.nets.transformers_weights import how_to_mend, read_model


def load_sam(name_or_folder: str) -> Sam2Model:
    """The model, on the GPU if there is one. Raises WeightsUnavailable."""
    fix = how_to_mend(name_or_folder, "a SAM 2 config.json and model.safetensors")
    with loading_weights(
        f"Could not load the SAM 2 weights {name_or_folder!r}: {fix}, "
        "or use the grabcut method, which needs no weights."
    ):
        model: Sam2Model = read_model(Sam2Model, name_or_folder)
    # Or its single mask would now and then be one of the three that it gives when asked for them.
    model.mask_decoder.dynamic_multimask_via_stability = False
    return model
