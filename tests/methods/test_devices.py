"""The choice of a device, with torch's view of the GPU replaced."""

import pytest
import torch

from knowclust.methods.deep.hardware import choose_device

BUILD = ["sm_75", "sm_80", "sm_86", "sm_90"]


@pytest.mark.parametrize(
    ("capability", "targets", "runs"),
    [
        ((9, 0), BUILD, True),
        ((8, 9), BUILD, True),
        ((7, 0), BUILD, False),
        ((6, 1), [*BUILD, "compute_90"], False),
        ((12, 0), BUILD, False),
        ((12, 0), [*BUILD, "compute_90"], True),
        ((12, 1), ["sm_100", "sm_120"], True),
        ((9, 0), ["sm_90a"], True),
        ((10, 3), ["sm_100a", "compute_90a"], False),
        ((12, 0), ["compute_100f"], False),
        ((9, 4), ["gfx90a", "gfx942"], True),
    ],
)
def test_a_gpu_is_used_only_if_the_build_has_code_for_it(monkeypatch, capability, targets, runs):
    answers = dict(is_available=True, current_device=0, get_device_capability=capability, get_arch_list=targets)
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    assert choose_device("auto").type == ("cuda" if runs else "cpu")
    if runs:
        assert choose_device("cuda").type == "cuda"
    else:
        with pytest.raises(ValueError, match=f"GPU is sm_{capability[0]}{capability[1]}.*built only for {targets[0]}"):
            choose_device("cuda")
