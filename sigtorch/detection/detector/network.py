"""The signature detector: the start of a ResNet-18, and a few layers that see the whole page."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sigtorch.detection.detector.glance import Glance, glimpse
from sigtorch.detection.detector.views import Inked, Settings, View, padded
from sigtorch.detection.networks import ConvNorm, PageNetwork
from sigtorch.imaging.boxes import Box, frame_of, grow, size_of

STRIDE = 16
USUAL_SIDE = 48  # of a box, in a view's pixels
WIDTH = 128


class Cells(NamedTuple):
    """What each cell of a batch of views says: (N, cells, ...). Marks are logits."""

    centres: Tensor
    signature: Tensor
    corners: Tensor  # left, top, right and bottom of the signature that the cell lies in
    marks: Tensor  # that it is cluttered, and that it is cut off
    turns: Tensor  # (N, 4): that the whole page lies 0 to 3 quarter turns anticlockwise


@dataclass(frozen=True)
class Proposal:
    """A box that may hold a signature. The other fields are from 0 to 1."""

    box: Box
    confidence: float
    cluttered: float  # other marks lie in or near the box
    cut_off: float  # a good part of the signature lies past the edge


class MaxPool(nn.Module):
    """nn.MaxPool2d(3, 2, 1) for even sides. It is several times faster, as it keeps no indices."""

    def forward(self, x: Tensor) -> Tensor:
        for axis in (2, 3):
            even, odd = x.unflatten(axis, (-1, 2)).unbind(axis + 1)
            x, rest = torch.maximum(even, odd), even.shape[axis] - 1
            x.narrow(axis, 1, rest).clamp_min_(odd.narrow(axis, 0, rest))
        return x


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first, self.second = ConvNorm(inputs, outputs, stride), ConvNorm(outputs, outputs)
        self.shortcut = ConvNorm(inputs, outputs, stride, 1) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + self.shortcut(x)).relu_()


class Detector(PageNetwork):
    kind = "detector"
    settings: Settings

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = Settings(**settings)
        self.stem = nn.Sequential(
            ConvNorm(1, 64, 2, 7), MaxPool(), nn.ReLU(inplace=True), Residual(64, 64)
        )
        self.body = nn.Sequential(Residual(64, 128), Residual(128, 256), Residual(256, 256))
        self.down, self.across = nn.Conv2d(256, WIDTH, 3, 2, 1), nn.Conv2d(256, WIDTH, 1)
        # Only its place on the page tells a payee's name from a signature.
        self.context = nn.ModuleList(
            nn.Conv2d(WIDTH, WIDTH, 3, 1, gap, gap) for gap in (1, 2, 4, 1)
        )
        self.head = nn.Sequential(
            nn.ReLU(), nn.Conv2d(WIDTH, WIDTH, 3, 1, 1), nn.ReLU(), nn.Conv2d(WIDTH, 7, 1)
        )
        self.turns = nn.Sequential(nn.Conv2d(WIDTH, 32, 1), nn.ReLU(), nn.Conv2d(32, 4, 1))
        self.glance = Glance()

    def forward(self, views: Tensor) -> Cells:
        """From uint8 views (N, H, W)."""
        # Paper is as bright, and ink as dark, as in the photos that the ResNet first learned from.
        light = torch.where(views > 0, 2 - 4 * (views / 255).sqrt(), 0).to(self.dtype)
        fine = self.body(self.stem(light[..., None].permute(0, 3, 1, 2)))
        coarse = self.down(fine)
        for layer in self.context:
            coarse = coarse + layer(coarse.relu())
        features = self.across(fine) + F.interpolate(coarse, scale_factor=2)
        grid, turns = self.head(features).float(), self.turns(features).float().mean((2, 3))
        rows, columns = (torch.arange(side, device=grid.device) for side in grid.shape[2:])
        centres = (torch.cartesian_prod(rows, columns).flip(1) + 0.5) * STRIDE
        signature, shift, sides, marks = grid.flatten(2).mT.split([1, 2, 2, 2], -1)
        middle, half = centres + shift * USUAL_SIDE, sides.clamp(max=4).exp() * USUAL_SIDE / 2
        corners = torch.cat([middle - half, middle + half], -1)
        likely = signature[..., 0] - 4  # few cells hold one
        return Cells(centres.expand_as(middle), likely, corners, marks, turns)

    def propose(self, grey: np.ndarray) -> list[Proposal]:
        """The likely and the merely possible signatures on a page, likeliest first."""
        bare, cut_off = self.glance_at(grey)
        whole = Proposal((0, 0, *frame_of(grey)), bare, 0, cut_off)
        if bare > self.settings.bare:
            return [whole]
        found = self.search(grey, bare)
        if bare > 0.5 and sum(p.confidence >= self.settings.threshold for p in found) > 1:
            return [whole]  # the search has split one name
        doubtful = replace(whole, confidence=bare * self.settings.threshold)
        return found or [doubtful] * (bare > self.settings.candidate)

    def glance_at(self, grey: np.ndarray) -> list[float]:
        return self.run(self.glance, glimpse(grey, self.settings.most_gain))[0].sigmoid().tolist()

    def search(self, grey: np.ndarray, bare: float = 0) -> list[Proposal]:
        """It looks at ever larger views, until one shows signatures large enough to trust.

        A box that fills a close-up is at least as likely as the glance's belief that it is `bare`.
        """
        settings, inked = self.settings, Inked.of(grey, self.settings)
        if inked is None:
            return []
        sizes = [inked.least_size(settings), inked.usual_size(settings), settings.largest_view]
        is_close_up, kept, seen = sizes[0] < settings.smallest_page, list[Proposal](), 0.0
        for size in sizes if is_close_up else sizes[1:]:
            if size < 1.25 * seen:
                continue
            found = self._in_view(view := inked.view(seen := size, settings), grey)
            shares = [size_of(p.box) / size_of(inked.region) for p in found]
            if size < settings.smallest_page:
                found = [
                    replace(p, confidence=max(p.confidence, bare)) if share > 0.5 else p
                    for p, share in zip(found, shares, strict=True)
                ]
            elif size > sizes[1] and is_close_up and sum(np.square(shares)) > settings.crowded:
                break  # they are the letters of one name
            sure = [size_of(p.box) for p in found if p.confidence >= settings.threshold]
            kept = found if sure or not kept or size == sizes[1] else kept
            least = (
                settings.smallest_seen / view.zoom
                if size >= sizes[1]
                else size_of(inked.region) / 2
            )
            if sure and min(sure) >= least:
                break
        return self._kept_apart(kept, inked, seen)

    def _kept_apart(self, found: list[Proposal], inked: Inked, seen: float) -> list[Proposal]:
        """Neighbours merge in a small view, so several signatures call for a closer look."""
        settings = self.settings
        sizes = [size_of(p.box) for p in found if p.confidence >= settings.threshold / 2]
        # A small view of a sparse page may also have missed a smaller signature.
        is_sparse = seen < settings.smallest_page and sum(sizes) < size_of(inked.region) / 3
        if len(sizes) < (1 if is_sparse else 2):
            return found
        zoom = settings.clearly_seen / float(np.quantile(sizes, 0.25))
        if (size := min(zoom * size_of(inked.region), settings.largest_view)) < 1.15 * seen:
            return found
        closer = self._in_view(inked.view(size, settings), inked.grey)
        is_sure = any(p.confidence >= settings.threshold for p in closer)
        return self._kept_apart(closer, inked, size) if is_sure else found

    def _in_view(self, view: View, grey: np.ndarray) -> list[Proposal]:
        rows, turns = self._rows(view.dark, 0)
        if (turn := int(turns.argmax())) and turns[turn] > self.settings.turned:
            rows = max(self._rows(view.dark, turn)[0], rows, key=lambda own: own[:1])
        proposals = []
        for confidence, cluttered, cut_off, *corners in rows:
            left, top, right, bottom = (
                view.to_page(np.reshape(corners, (2, 2))).round().astype(int).ravel().tolist()
            )
            box = grow((left, top, right - left, bottom - top), 0, frame_of(grey))
            if 0 not in box[2:]:
                proposals.append(Proposal(box, confidence, cluttered, cut_off))
        return proposals

    def _rows(self, dark: np.ndarray, turn: int) -> tuple[list[list[float]], Tensor]:
        """What a view shows once its turn is undone, in its own frame, and the beliefs in turns."""
        cells = self.run(self, padded(np.ascontiguousarray(np.rot90(dark, -turn))))
        corners = cells.corners[0]
        for done in reversed(range(turn)):
            left, top, right, bottom = corners.T
            width = dark.shape[done % 2]
            corners = torch.stack([top, width - right, bottom, width - left], 1)
        table = [cells.signature[0, :, None].sigmoid(), cells.marks[0].sigmoid(), corners]
        return _vote(torch.cat(table, 1).numpy(force=True), self.settings), cells.turns[0].softmax(
            0
        )


def _vote(cells: np.ndarray, settings: Settings) -> list[list[float]]:
    """Merge rows of (confidence, marks, corners) that describe one signature."""
    cells = cells[cells[:, 0] >= settings.candidate]
    cells, merged = cells[np.argsort(-cells[:, 0], kind="stable")], []
    while len(cells):
        low, high = cells[:, 3:5], cells[:, 5:]
        areas = (high - low).prod(1)
        common = (np.minimum(high, high[0]) - np.maximum(low, low[0])).clip(0).prod(1)
        same = common >= settings.same_box * (areas + areas[0] - common)
        mean = np.average(cells[same], 0, cells[same, 0] ** 2)
        merged.append([float(cells[0, 0]), *mean[1:].tolist()])
        cells = cells[~same & (common < settings.inside_box * np.minimum(areas, areas[0]))]
    return _joined(merged, settings)


def _meet(first: list[float], second: list[float]) -> bool:
    return all(max(first[at], second[at]) < min(first[at + 2], second[at + 2]) for at in (3, 4))


def _joined(rows: list[list[float]], settings: Settings) -> list[list[float]]:
    """Join boxes that overlap along one line of writing: they hold parts of one long name."""
    for first, second in combinations(rows, 2):
        low, high = np.array([first[3:5], second[3:5]]), np.array([first[5:], second[5:]])
        common, whole, sides = high.min(0) - low.max(0), high.max(0) - low.min(0), high - low
        along = whole.argmax()
        overlaps = common[along] > settings.same_name * sides[:, along].min()
        if not (overlaps and common[1 - along] > whole[1 - along] / 2):
            continue
        # A doubtful box may be the rest of the name, unless it reaches on into a neighbour.
        neighbours = (row for row in rows if row is not first and row[0] > second[0])
        if second[0] > first[0] / 2 or not any(_meet(row, second) for row in neighbours):
            first[1:] = (
                min(first[1], second[1]),
                first[2],
                *low.min(0).tolist(),
                *high.max(0).tolist(),
            )
            return _joined([row for row in rows if row is not second], settings)
    return rows
