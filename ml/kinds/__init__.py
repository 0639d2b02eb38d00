from ml.kinds.base import ModelKind, RegionFinder
from ml.kinds.detector import DetectorKind
from ml.kinds.dextr import DextrKind
from ml.kinds.fine import FineKind
from ml.kinds.materials import MaterialsKind

MODEL_KINDS: dict[str, ModelKind] = {
    kind.name: kind for kind in (DetectorKind(), MaterialsKind(), DextrKind(), FineKind())
}
REGION_FINDERS = {
    name: kind for name, kind in MODEL_KINDS.items() if isinstance(kind, RegionFinder)
}
