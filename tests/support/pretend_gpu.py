"""A GPU that computes on the CPU, in full precision, and is as strict as CUDA about devices."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CPU, CUDA = torch.device("cpu"), torch.device("cuda", 0)
LAYERS = {"conv2d", "linear"}
# These take tensors of two devices, or only name a device, and move nothing.
NEUTRAL = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "_parse_to", "device"}


class WrongDevice(BaseException):
    """Not an Exception, so that no `except` that blames the weights or the image can hide it."""


def is_on_gpu(tensor):
    # The tag is the storage's, so that views and a Parameter's new data have it too.
    return getattr(tensor.untyped_storage(), "is_pretend_cuda", False)


class PretendGpu(TorchFunctionMode):
    """Sees only the thread that enters it. `layer_devices` has those that any layer ran on."""

    def __init__(self):
        super().__init__()
        self.layer_devices = set()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if name in NEUTRAL:
            return function(*args, **kwargs)
        inputs = tensors_in((args, kwargs))
        from_gpu = any(map(is_on_gpu, inputs))
        if from_gpu and name == "__get__":
            answers = {"device": CUDA, "is_cuda": True, "is_cpu": False}
            if function.__self__.__name__ in answers:
                return answers[function.__self__.__name__]
        if name in LAYERS:
            self.layer_devices.add("cuda" if from_gpu else "cpu")

        target = kwargs.get("device")
        if name in ("cpu", "cuda"):
            function, args, target = Tensor.to, args[:1], name
        elif name in ("to", "type_as") and args[1:] and isinstance(args[1], Tensor):
            target = CUDA if is_on_gpu(args[1]) else CPU
        elif name == "to" and args[1:] and isinstance(args[1], str | torch.device):
            target = args[1]
            args = (args[0], CPU if _is_cuda(target) else target, *args[2:])
        elif target is not None:
            kwargs["device"] = CPU if _is_cuda(target) else target
        elif from_gpu:
            _check(name, args, inputs)

        result = function(*args, **kwargs)
        to_gpu = from_gpu if target is None else _is_cuda(target)
        if target is not None and inputs and is_on_gpu(inputs[0]) != to_gpu:
            # A move that is none for the CPU would share the storage, and so its tag.
            result = result.clone()
        if to_gpu:
            for tensor in tensors_in(result):
                tensor.untyped_storage().is_pretend_cuda = True
        return result


def _check(name, args, inputs):
    if name in ("numpy", "__array__"):
        raise WrongDevice("NumPy was given a tensor on the GPU.")
    if name in ("__getitem__", "__setitem__") and is_on_gpu(args[0]):
        # CUDA takes indices from the CPU.
        inputs = tensors_in(args[2:])
    # And single numbers.
    if any(tensor.dim() and not is_on_gpu(tensor) for tensor in inputs):
        raise WrongDevice(f"{name} was given tensors on both the GPU and the CPU.")


def _is_cuda(device):
    return torch.device(device).type == "cuda"


def tensors_in(values):
    return [value for value in tree_leaves(values) if isinstance(value, Tensor)]
