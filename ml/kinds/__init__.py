from ml.kinds.base import ModelKind
from ml.kinds.detector import DetectorKind
from ml.kinds.dextr import DextrKind

KINDS: dict[str, ModelKind] = {kind.name: kind for kind in (DetectorKind(), DextrKind())}
