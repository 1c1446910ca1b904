"""How the elements of a page stand to each other: in rows and columns, side by side, or one after another."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile

from devices.agent.screen import Bounds, Element
from devices.agent.screen.elements import ROUNDING, Path
from devices.routines.calls import Relation

TALLEST_ROW = 0.4  # of the display's height, for a row that has none like it to show where it ends
LIKENESS = 0.5  # the share of their parts that two rows of one list have in common, at least


def is_inside(element: Element, path: Path) -> bool:
    return element.path[: len(path)] == path


class Arrangement:
    """Elements in the order of their tree. `height` is the display's."""

    def __init__(self, elements: Iterable[Element], height: int) -> None:
        self.elements = sorted(elements, key=lambda element: element.path)
        self.height = height
        self._paths = [element.path for element in self.elements]

    def row_of(self, anchor: Element) -> list[Element]:
        """The elements that are about the same record: a table's row, a list's item or a card."""
        row = self.inside(self.row_path(anchor))
        if anchor.cell:  # a grid's cells have no node for their row
            row = row + [
                e for e in self._rows[anchor.cell.table, anchor.cell.row] if not is_inside(e, self.row_path(anchor))
            ]
        return row

    def longest_list_in(self, path: Path) -> int:
        """The most rows that any one list or table under this node has."""
        rows = Counter(table for table, _ in self._rows if table[: len(path)] == path)
        runs = (children for parent, children in self._children.items() if parent[: len(path)] == path)
        alike = (
            len(run) for run in runs if len(run) > 2 and self._shapes[run[1]].keys() == self._shapes[run[2]].keys()
        )
        return max([0, *rows.values(), *alike])

    def has_columns_in(self, path: Path) -> bool:
        """Whether it holds a table, or several lines that are laid out like one."""
        box, *parts = (element.bounds for element in self.inside(path))
        lines = Counter(part.top for part in parts if part.width < box.width / 2)
        return any(table[: len(path)] == path for table in self._grids) or sum(n > 2 for n in lines.values()) > 2

    def inside(self, path: Path) -> list[Element]:
        if not path:
            return self.elements
        return self.elements[bisect_left(self._paths, path) : bisect_left(self._paths, (*path[:-1], path[-1] + 1))]

    def related(self, found: list[Element], relation: Relation, anchor: Element, is_any: bool) -> list[Element]:
        """Keep those that stand so to the anchor. `is_any` says that they were not chosen by their words."""
        if anchor.is_pop_up or is_any:  # a pop-up lies over the page, and has nothing to do with what it covers
            found = [element for element in found if element.is_pop_up == anchor.is_pop_up]
        match relation:
            case "row":
                return self._in_row(found, anchor)
            case "column":
                return self._in_column(found, anchor)
            case "after":
                return [element for element in found if element.path > anchor.path]
            case "before":
                return [element for element in found if element.path < anchor.path]
        nearest = _nearest(found, relation, anchor)
        return [element for element in nearest if not (is_any and _is_past_a_blank(element, anchor, relation))]

    def _in_row(self, found: list[Element], anchor: Element) -> list[Element]:
        paths = {element.path for element in self.row_of(anchor)}
        in_row = [element for element in found if element.path in paths]
        if any(element is not anchor for element in in_row):
            # Rows that have no node of their own are told apart only by their height.
            names = Counter(element.names for element in in_row)
            level = {e.names for e in in_row if are_level(e.bounds, anchor.bounds)}
            return [
                e for e in in_row if names[e.names] == 1 or e.names not in level or are_level(e.bounds, anchor.bounds)
            ]
        level_with_it = (element for element in found if are_level(element.bounds, anchor.bounds))
        return [element for element in level_with_it if self._may_share_a_row(element, anchor)]

    def _may_share_a_row(self, element: Element, anchor: Element) -> bool:
        """Being level is not enough for a button that floats over a list, or for the card beside the anchor's."""
        if element.cell and anchor.cell and element.cell.table == anchor.cell.table:
            return element.cell.row == anchor.cell.row
        depth = shared_depth(element, anchor)
        if any(len(path) > depth and is_inside(anchor, path) for path in self._lists):
            return False
        return element is anchor or not self._are_cards(element.path[: depth + 1], anchor.path[: depth + 1])

    def _in_column(self, found: list[Element], anchor: Element) -> list[Element]:
        cell = anchor.cell
        if cell and (cell.table, cell.row + 1) in self._rows and cell.table in self._grids:
            column = (e for e in found if e.cell and (e.cell.table, e.cell.column) == (cell.table, cell.column))
            return [element for element in column if element.path > anchor.path and element.cell != cell]
        box = anchor.bounds
        under = (e for e in found if e.bounds.top >= box.bottom - ROUNDING and _are_in_line(e.bounds, box))
        return [element for element in under if element.cell or not cell]

    # Rows

    @cached_property
    def _rows(self) -> dict[tuple[Path, int], list[Element]]:
        rows: dict[tuple[Path, int], list[Element]] = {}
        for element in self.elements:
            if element.cell:
                rows.setdefault((element.cell.table, element.cell.row), []).append(element)
        return rows

    @cached_property
    def _grids(self) -> set[Path]:
        return {element.cell.table for element in self.elements if element.cell and element.cell.column}

    @cached_property
    def _lists(self) -> set[Path]:
        return {element.path for element in self.elements if element.role == "list"}

    @cached_property
    def _shapes(self) -> dict[Path, Counter[tuple[int, str]]]:
        """For each node of the tree, how many elements of each role it holds at each depth."""
        shapes: dict[Path, Counter[tuple[int, str]]] = {}
        for element in self.elements:
            for depth in range(1, len(element.path) + 1):
                shapes.setdefault(element.path[:depth], Counter())[len(element.path) - depth, element.role] += 1
        return shapes

    @cached_property
    def _children(self) -> dict[Path, list[Path]]:
        children: dict[Path, list[Path]] = {}
        for path in self._shapes:
            children.setdefault(path[:-1], []).append(path)
        return children

    def row_path(self, anchor: Element) -> Path:
        """The widest node round the anchor that holds no other record."""
        path = small = anchor.path
        if anchor.cell and self.is_a_detail(anchor):
            path = small = anchor.cell.table
        elif cell := anchor.cell:
            others = [self._rows.get((cell.table, cell.row + step), [])[end:][:1] for step, end in ((-1, -1), (1, 0))]
            depth = max([len(cell.table), *(shared_depth(anchor, each[0]) for each in others if each)])
            return path[: depth + 1]
        while len(path) > 2 and path[:-1] not in self._lists:
            if self._has_a_sibling_like_it(path):
                return path
            path = path[:-1]
            if self._box(path).height <= TALLEST_ROW * self.height:
                small = path
        return path if self._has_a_sibling_like_it(path) else small

    def is_a_detail(self, element: Element) -> bool:
        """Whether it is a value in a table that holds one record, with a label beside or over each value."""
        return element.cell is not None and not element.is_heading and element.cell.table in self._tables_of_details

    @cached_property
    def _tables_of_details(self) -> set[Path]:
        tables: dict[Path, dict[tuple[int, int], list[Element]]] = {}
        for element in self.elements:
            if element.cell and not element.is_part:
                tables.setdefault(element.cell.table, {}).setdefault(element.cell[:2], []).append(element)
        return {path for path, cells in tables.items() if _pairs_labels_with_values(cells)}

    def is_one_of_many(self, element: Element) -> bool:
        return element.cell is not None or self._has_a_sibling_like_it(self.row_path(element))

    def _has_a_sibling_like_it(self, path: Path) -> bool:
        siblings = self._children[path[:-1]]
        place = bisect_left(siblings, path)
        near = [*siblings[max(0, place - 2) : place], *siblings[place + 1 : place + 3]]
        return any(self._are_cards(path, other) for other in near)

    def _are_cards(self, one: Path, other: Path) -> bool:
        """Whether two nodes are built alike, and are not just cells on one line."""
        if one not in self._shapes or other not in self._shapes:
            return False
        first, second = self._shapes[one], self._shapes[other]
        if min(first.total(), second.total()) < 2 or (first & second).total() <= LIKENESS * (first | second).total():
            return False
        parts = self.inside(one)
        is_one_line = all(part.bounds.level_with(parts[-1].bounds) for part in parts) and not parts[0].is_control
        return not (is_one_line and self._box(one).level_with(self._box(other)))

    def _box(self, path: Path) -> Bounds:
        return Bounds.around(element.bounds for element in self.inside(path))


def _pairs_labels_with_values(cells: dict[tuple[int, int], list[Element]]) -> bool:
    labels = {place for place, held in cells.items() if held[0].is_heading}
    values = cells.keys() - labels
    are_beside = all(column == 0 for _, column in labels) and all(
        (row, 0) in labels and column == 1 for row, column in values
    )
    are_over = all(column == 0 and (row % 2 == 0) == ((row, column) in labels) for row, column in cells)
    are_words = not any(char.isdigit() for place in labels for char in cells[place][0].label)
    # Words and a control in one cell are a record and its button.
    are_plain = all(len({each.is_control for each in cells[place]}) == 1 for place in values)
    return len(labels) > 1 and (are_beside or are_over) and are_words and are_plain


def shared_depth(one: Element, other: Element) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one.path, other.path, strict=False))))


def are_level(one: Bounds, other: Bounds) -> bool:
    return 2 * (min(one.bottom, other.bottom) - max(one.top, other.top)) >= min(one.height, other.height)


def _are_in_line(one: Bounds, other: Bounds) -> bool:
    return min(one.right, other.right) - max(one.left, other.left) > ROUNDING


def _gap(box: Bounds, relation: Relation, anchor: Bounds) -> int | None:
    """How far a box lies from the anchor in this direction, or None if it does not lie that way."""
    gaps = {
        "left_of": anchor.left - box.right,
        "right_of": box.left - anchor.right,
        "above": anchor.top - box.bottom,
        "below": box.top - anchor.bottom,
    }
    is_sideways = relation in ("left_of", "right_of")
    is_in_line = are_level(box, anchor) if is_sideways else _are_in_line(box, anchor)
    overlap = min(box.height, anchor.height) // 3  # lines of text are often set closer than their boxes
    return gaps[relation] if is_in_line and gaps[relation] >= -overlap else None


def _nearest(found: Sequence[Element], relation: Relation, anchor: Element) -> list[Element]:
    """The nearest in the tree, and among those on the screen. Several only if they are as near as each other."""
    ranked = [
        (-shared_depth(element, anchor), gap, element)
        for element in found
        if element is not anchor and (gap := _gap(element.bounds, relation, anchor.bounds)) is not None
    ]
    depth, least = min((each[:2] for each in ranked), default=(0, 0))
    return [element for each_depth, gap, element in ranked if each_depth == depth and gap <= least + ROUNDING]


def _is_past_a_blank(element: Element, anchor: Element, relation: Relation) -> bool:
    """Where a label's value is blank, the nearest thing is the next label or cell, which must not pass for it."""
    if element.is_heading and anchor.is_heading:
        return True
    if not (element.cell and anchor.cell and element.cell.table == anchor.cell.table):
        return False
    axis = 1 if relation in ("left_of", "right_of") else 0
    return abs(element.cell[:2][axis] - anchor.cell[:2][axis]) > 1
