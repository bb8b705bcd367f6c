"""Dropout that draws a quarter as many random numbers as torch's, which on a CPU dominate a small step."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.is_cuda:
            return super().forward(input)
        words = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        uniform = words.view(torch.int16)[: input.numel()].view(input.shape).to(input.dtype)
        return input * uniform.ge_(round(self.p * 2**16) - 2**15).div_(1 - self.p)
