"""Search vectors that a test chooses, so that it knows the right ranking."""

import numpy as np

from datasets.images import embeddings
from datasets.images.parts import PARTS
from datasets.models import Image, Region
from datasets.search.matrices import WIDTH
from ml.inference import queries

CONCEPTS = dict(zip(["lute", "dog", "sky", "wall"], np.eye(WIDTH), strict=False))


def look(**amounts):
    vector = sum(amount * CONCEPTS[name] for name, amount in amounts.items())
    return vector / np.linalg.norm(vector)


def index_image(image, whole, parts=None):
    """`parts` are by number. The others look like the whole."""
    vectors = np.array([(parts or {}).get(number, whole) for number in range(len(PARTS))])
    embeddings.store(Image, {image.pk: vectors}, embeddings.SEARCH_MODEL)


def index_regions(vectors_by_region):
    vectors = {region.pk: vector for region, vector in vectors_by_region.items()}
    embeddings.store(Region, vectors, embeddings.SEARCH_MODEL)


def know_the_words(monkeypatch):
    """For tests of what is done with a query's vector. Others use the real model."""
    for embedder in (queries.ByTheService, queries.InThisProcess):
        monkeypatch.setattr(embedder, "embed_words", lambda _, words: CONCEPTS[words].tolist())
