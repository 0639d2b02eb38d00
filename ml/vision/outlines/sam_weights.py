"""Loading of SAM 2 weights."""

from transformers import Sam2Model

from common.errors import is_out_of_gpu_memory
from ml.vision.base import WeightsUnavailable
from ml.vision.nets.transformers_weights import names_a_folder, read_model


def load_sam(name_or_folder: str) -> Sam2Model:
    """The model, on the GPU if there is one. Raises WeightsUnavailable."""
    try:
        model: Sam2Model = read_model(Sam2Model, name_or_folder)
    # The hub client, its HTTP library and safetensors share no narrower base class.
    except Exception as error:
        if is_out_of_gpu_memory(error):
            raise
        if names_a_folder(name_or_folder):
            problem = "give a folder that holds a SAM 2 config.json and model.safetensors"
        else:
            problem = "check the name and the connection to huggingface.co, or give a local folder"
        raise WeightsUnavailable(
            f"Could not load the SAM 2 weights {name_or_folder!r}: {problem}, "
            "or use the grabcut method, which needs no weights."
        ) from error
    return model
