"""The training loop of every network here: seeded, of a fixed length, and resumable."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cr.errors import CrError
from cr.nn.device import Replayed, open_device
from cr.nn.feeding import Batches, Draw, repeated
from cr.nn.optimiser import Whitened

log = logging.getLogger(__name__)

REFRESH = 10  # steps between fits of the whitening
REPORTS = 20
DEVEL_BATCHES = 4
DIVERGED = 2.0  # times the loss that training began with


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16; emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Trainer:
    """`network(tensors)` returns the loss and a dictionary of figures. Step n depends only on the seed and n.

    All batches must have the same shapes. Each serves `repeats` steps; with several, a resumed run differs a little.
    """

    replays = True  # whether a step on a GPU can be recorded once, and then replayed

    def __init__(
        self, network: nn.Module, steps: int, learning_rate: float, seed: int, device: str = "cpu", repeats: int = 1
    ) -> None:
        self.network, self.steps, self.learning_rate, self.seed, self.done = network, steps, learning_rate, seed, 0
        self.device, self.repeats = open_device(device), repeats
        self.on_gpu = self.device.type == "cuda"
        self.optimisers = self._optimisers(list(network.to(self.device).parameters()))

    def _optimisers(self, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]:
        matrices, others = [p for p in parameters if p.ndim == 2], [p for p in parameters if p.ndim != 2]
        rate = torch.tensor(self.learning_rate, device=self.device)
        self.whitened = Whitened(matrices, rate, 0.1)
        return [self.whitened, torch.optim.Adam([{"params": others, "lr": rate}], fused=True, capturable=self.on_gpu)]

    def _prepare(self) -> None:
        """What changes from step to step, apart from the batch."""
        rate = self.learning_rate * min((self.done + 1) / 40, 1, (1 - self.done / self.steps) / 0.7)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"].fill_(rate)
        if self.done < REFRESH or self.done % REFRESH == 0:
            try:
                self.whitened.refresh()
            except torch.linalg.LinAlgError as error:
                raise self._diverged() from error

    def _update(self) -> None:
        nn.utils.clip_grad_norm_(self.network.parameters(), 3.0, foreach=True)
        for optimiser in self.optimisers:
            optimiser.step()

    def _tensors(self, batch: Sequence[Any]) -> list[Tensor]:
        return [torch.as_tensor(array).to(self.device, non_blocking=True) for array in batch]

    def _diverged(self) -> CrError:
        return CrError(f"training diverged by step {self.done}: lower --learning-rate")

    def _learn(self, tensors: Sequence[Tensor]) -> Tensor:
        """One update, which never waits for the device. It returns the loss."""
        self.network.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, has_bfloat16(self.device), cache_enabled=False):
            loss, _ = self.network(tensors)
        loss.backward()
        self._update()
        return loss.detach()

    @torch.no_grad()
    def evaluate(self, batches: Sequence[Sequence[np.ndarray]]) -> dict[str, float]:
        self.network.eval()
        means = defaultdict[str, float](float)
        for batch in batches:
            loss, figures = self.network(self._tensors(batch))
            for name, value in {"loss": loss, **figures}.items():
                means[name] += float(value) / len(batches)
        self.network.train()
        return means

    def run(self, train: Draw, devel: Draw, cores: int = 1) -> Iterator[None]:
        """Train to the end, pausing after each report so that the caller can save `state`.

        So many `cores` draw a GPU's batches. It raises if the devel loss has grown far past its first value:
        such a network is worse than none.
        """
        torch.set_flush_denormal(True)
        try:
            yield from self._run(train, devel, cores)
        finally:
            torch.set_flush_denormal(False)

    def _run(self, train: Draw, devel: Draw, cores: int) -> Iterator[None]:
        losses, began, interval = [], time.monotonic(), max(150, self.steps // REPORTS)
        rng = np.random.default_rng(self.seed)
        held_out = [devel(rng, 1000 * number) for number in range(min(DEVEL_BATCHES, 1 + self.steps // 100))]
        limit = DIVERGED * self.evaluate(held_out)["loss"]
        learn = Replayed(self._learn) if self.on_gpu and self.replays else self._learn
        batches, numbers = Batches(train, self.seed), range(self.done // self.repeats, -(-self.steps // self.repeats))
        drawn = batches.by_processes(numbers, cores) if self.on_gpu else batches.by_thread(numbers)
        for tensors in islice(repeated(map(self._tensors, drawn), self.repeats, rng), self.steps - self.done):
            torch.manual_seed(hash((self.seed, self.done)))  # for dropout
            self._prepare()
            losses.append(learn(tensors))
            self.done += 1
            if self.done % interval == 0 or self.done == self.steps:
                figures = self.evaluate(held_out)
                text = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
                head = f"step {self.done}/{self.steps} ({time.monotonic() - began:.0f} s)"
                log.info("%s: train loss %.3f; devel %s", head, float(torch.stack(losses).mean()), text)
                if not figures["loss"] <= limit:
                    raise self._diverged()
                losses.clear()
                yield

    def state(self) -> dict[str, Tensor]:
        state = {"done": torch.tensor(self.done), **{f"network/{k}": v for k, v in self.network.state_dict().items()}}
        for number, optimiser in enumerate(self.optimisers):
            for index, tensors in optimiser.state_dict()["state"].items():
                state |= {f"{number}/{index}/{name}": tensor for name, tensor in tensors.items()}
        return {name: tensor.cpu().contiguous() for name, tensor in state.items()}

    def resume(self, state: dict[str, Tensor]) -> None:
        self.done = int(state["done"])
        self.network.load_state_dict({k[8:]: v for k, v in state.items() if k.startswith("network/")})
        for number, optimiser in enumerate(self.optimisers):
            saved = defaultdict[int, dict[str, Tensor]](dict)
            for name, tensor in state.items():
                if name.startswith(f"{number}/"):
                    _, index, part = name.split("/")
                    saved[int(index)][part] = tensor.clone()  # a file's tensors are unaligned, which changes rounding
            optimiser.load_state_dict({**optimiser.state_dict(), "state": saved})


class AdaGradTrainer(Trainer):
    """The paper's optimiser, with no schedule and no clipping."""

    replays = False

    def _optimisers(self, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adagrad(parameters, self.learning_rate, fused=self.device.type == "cpu")]

    def _prepare(self) -> None:
        """Every step is the same."""

    def _update(self) -> None:
        self.optimisers[0].step()
