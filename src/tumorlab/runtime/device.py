"""Where PyTorch runs."""

from typing import Any


def torch_device() -> Any:
    """A GPU where there is one. Call it in each thread, which it keeps to one core."""
    import torch

    torch.set_num_threads(1)
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
