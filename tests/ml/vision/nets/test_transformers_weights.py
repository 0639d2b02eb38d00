import pytest
from transformers import AutoModelForImageClassification

from ml.vision.nets.transformers_weights import read_model, read_pretrained
from tests.support.swatches import save_classifier


@pytest.mark.parametrize("complaint", [OSError, ValueError], ids=["model", "tokenizer"])
def test_the_hub_is_asked_once_the_cache_has_failed(complaint):
    asked = []

    def read(source, *, local_files_only):
        asked.append("cache" if local_files_only else "hub")
        if local_files_only:
            raise complaint
        return source

    assert read_pretrained(read, "museum/model") == "museum/model"
    assert asked == ["cache", "hub"]


def test_no_layer_is_swapped_for_downloaded_code(tmp_path):
    model = read_model(AutoModelForImageClassification, save_classifier(tmp_path))
    assert not model.use_kernels
