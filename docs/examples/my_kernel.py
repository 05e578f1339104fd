# A starter for Triton: gemmflops --plugin my_kernel.py --n 4096 --dtype bf16
from types import SimpleNamespace

import torch
import triton
import triton.language as tl

# Try --define TILE_N=128,256 --define STAGES=3,4
TILE_M, TILE_N, TILE_K, WARPS, STAGES = 128, 256, 64, 8, 3


# Triton makes wide loads only from strides that it knows, and it knows nothing of an `int`.
@triton.jit
def multiply(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.constexpr, n: tl.constexpr, k: tl.constexpr,
    a_row: tl.constexpr, a_depth: tl.constexpr, c_row: tl.constexpr,
    b_depth: tl.constexpr, b_column: tl.constexpr,
    tile_m: tl.constexpr, tile_n: tl.constexpr, tile_k: tl.constexpr,
) -> None:  # fmt: skip
    # Neighbouring blocks take 8 rows of tiles at a time, and so share their loads in L2.
    down, across, block = tl.cdiv(m, tile_m), tl.cdiv(n, tile_n), tl.program_id(0)
    i, j = tl.swizzle2d(block // across, block % across, down, across, 8)
    rows = (i * tile_m + tl.arange(0, tile_m))[:, None]
    columns = (j * tile_n + tl.arange(0, tile_n))[None, :]
    depths = tl.arange(0, tile_k)
    a_tile = a + rows % m * a_row + depths[None, :] * a_depth
    b_tile = b + depths[:, None] * b_depth + columns % n * b_column
    total = tl.zeros((tile_m, tile_n), tl.float32)
    for done in range(0, k, tile_k):
        x = tl.load(a_tile, depths[None, :] < k - done, 0.0)
        y = tl.load(b_tile, depths[:, None] < k - done, 0.0)
        total = tl.dot(x, y, total)
        a_tile += tile_k * a_depth
        b_tile += tile_k * b_depth
    tl.store(c + rows * c_row + columns, total.to(c.dtype.element_ty), (rows < m) & (columns < n))


def decline(problem: SimpleNamespace) -> str | None:
    if max(problem.lda, problem.ldb, problem.ldc) * max(problem.m, problem.n, problem.k) >= 2**31:
        return "this kernel counts in 32 bits"
    return None if problem.dtype in ("fp16", "bf16") else "this kernel takes fp16 and bf16"


def launch(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
    (m, k), n = a.shape, b.shape[1]
    multiply[(triton.cdiv(m, TILE_M) * triton.cdiv(n, TILE_N),)](
        a, b, c, m, n, k, *a.stride(), c.stride(0), *b.stride(),
        TILE_M, TILE_N, TILE_K, num_warps=WARPS, num_stages=STAGES,
    )  # fmt: skip
