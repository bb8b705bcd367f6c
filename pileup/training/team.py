"""One training loop in several processes. Each takes its own batches, and the first steps by their mean gradient."""

import mmap
import os
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor

from pileup.errors import PileupError
from pileup.execution.progress import log

Terms = dict[str, Tensor]


@dataclass
class Team:
    """As one member sees it. Parameters and gradients are in shared memory, so the pipes carry only the losses."""

    parameters: Sequence[Tensor]
    rank: int = 0
    links: Sequence[Connection] = ()  # the first member's to all others, or theirs to it
    gradients: Tensor = torch.zeros(1, 0)  # by [member, number]

    def run(self, batches: Iterator[Terms], step: Callable[[], None]) -> Iterator[Terms]:
        """The terms of everybody's batches. `batches` leaves each one's gradient in the parameters."""
        if not self.links:
            for terms in batches:
                step()
                yield terms
        elif self.rank:
            for terms in batches:
                self._share_gradient()
                self._ask({name: term.item() for name, term in terms.items()})
            self._ask(None)
        else:
            yield from self._lead(batches, step)

    def _ask(self, message: object) -> None:
        self.links[0].send(message)
        self.links[0].recv()

    def _share_gradient(self) -> None:
        gradients = [
            each.new_zeros(each.numel()) if each.grad is None else each.grad.flatten() for each in self.parameters
        ]
        torch.cat(gradients, out=self.gradients[self.rank])

    def _lead(self, batches: Iterator[Terms], step: Callable[[], None]) -> Iterator[Terms]:
        busy = dict(enumerate(self.links, 1))
        while True:
            own = next(batches, None)
            reports = {rank: terms for rank, link in busy.items() if (terms := _receive(link)) is not None}
            busy = {rank: busy[rank] for rank in reports}
            if own is not None:
                self._share_gradient()
                reports[0] = own
            if not reports:
                break
            mean = self.gradients[sorted(reports)].mean(dim=0).split([each.numel() for each in self.parameters])
            for parameter, gradient in zip(self.parameters, mean, strict=True):
                parameter.grad = gradient.view_as(parameter)
            step()
            _release(busy.values())
            yield from reports.values()
        _release(self.links)


def _receive(link: Connection) -> Any:
    try:
        message = link.recv()
    except EOFError, OSError:
        raise PileupError("A process was killed, perhaps for memory. Run the command again to resume.") from None
    if isinstance(message, Exception):
        raise message
    return message


def _release(links: Any) -> None:
    for link in links:
        with suppress(OSError):  # the next message tells
            link.send(None)


@contextmanager
def team_of(size: int, parameters: Sequence[Tensor]) -> Iterator[Team]:
    """The block runs in `size` processes, and only the first goes on after it."""
    if size == 1:
        yield Team(parameters)
        return
    numbers, threads = [each.numel() for each in parameters], torch.get_num_threads()
    shared = torch.frombuffer(mmap.mmap(-1, 4 * (size + 1) * sum(numbers)), dtype=torch.float32).view(size + 1, -1)
    for parameter, place in zip(parameters, shared[size].split(numbers), strict=True):
        parameter.data = place.view_as(parameter).copy_(parameter.data)
    members: dict[int, Connection] = {}
    torch.set_num_threads(1)
    try:
        for rank in range(1, size):
            ours, theirs = Pipe()
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about idle threads
                process = os.fork()
            if not process:
                for link in ours, *members.values():  # or no member would notice the first one's end
                    link.close()
                with _as_member(theirs):
                    yield Team(parameters, rank, [theirs], shared)
            theirs.close()
            members[process] = ours
        yield Team(parameters, 0, list(members.values()), shared)
    finally:
        for process, link in members.items():
            link.close()
            os.kill(process, signal.SIGKILL)
            os.waitpid(process, 0)
        torch.set_num_threads(threads)
        for parameter in parameters:
            parameter.data = parameter.data.clone()


@contextmanager
def _as_member(link: Connection) -> Iterator[None]:
    """Keeps quiet, hands any error to the first member, and ends the process."""
    try:
        log.disabled = True
        yield
    except Exception as error:
        link.send(error)
    finally:
        os._exit(0)
