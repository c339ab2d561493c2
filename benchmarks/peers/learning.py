"""What a user would otherwise train with: WebDataset's writer, and the forward algorithm in PyTorch."""

import json
from pathlib import Path


def shard():
    from webdataset import ShardWriter

    for metadata in Path("set").glob("*/metadata.jsonl"):
        with ShardWriter(f"{metadata.parent.name}-%06d.tar", maxcount=10_000, verbose=0) as writer:
            for number, record in enumerate(map(json.loads, metadata.read_text().splitlines())):
                picture = (metadata.parent / record["file_name"]).read_bytes()
                writer.write({"__key__": f"{number:08}", "png": picture, "json": record})


def tensors():
    import numpy as np
    import torch

    from peers.hmm import timed_matrix

    into = timed_matrix().T.tocoo()
    walker = torch.sparse_coo_tensor(np.array(into.coords), into.data, check_invariants=True).coalesce()
    return walker, torch.from_numpy(np.load("seen.npy")).log().requires_grad_()


def loss(walker, scores):
    belief, total = scores.new_full(scores.shape[1:], 1 / scores.shape[1]).double(), 0
    for frame in scores.exp().unbind():
        belief = (walker @ belief[:, None])[:, 0] * frame
        total, belief = total - belief.sum().log(), belief / belief.sum()
    return total
