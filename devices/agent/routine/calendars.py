"""Reading an open date picker: which month it shows, where a day is, and which control turns it."""

from datetime import date
from itertools import pairwise

from babel import Locale

from devices.agent.screen import Bounds, Element
from devices.routines import dates
from devices.routines.errors import Unsure

SHORTEST_MONTH = 28


class Calendar:
    def __init__(self, elements: list[Element], locale: Locale | None) -> None:
        self._elements = [each for each in elements if not each.covered]
        self._locale = locale
        # Android names each day in full. A web page has bare numbers under a title.
        self._named = {day: each for each in self._elements if each.is_pop_up and (day := self._day_named_by(each))}
        if len(self._named) < SHORTEST_MONTH:
            self._named = self._numbered()

    def cell_of(self, day: date) -> Element | None:
        return self._named.get(day)

    def turner_towards(self, day: date) -> Element:
        """The button above the days that lies nearest to the title, on the side that leads to this day."""
        if not self._named:
            raise Unsure("No calendar opened that can be read.")
        boxes = [each.bounds for each in self._named.values()]
        left, top, right, _ = Bounds.around(boxes)
        third, reach = (right - left) / 3, 3 * boxes[0].height
        above = [
            each
            for each in self._elements
            if each.role == "button" and not each.is_drop_down and top - reach <= each.bounds.centre[1] < top
            if left - third <= each.bounds.left and each.bounds.right <= right + third and each.bounds.width < third
            if not any(map(str.isdigit, each.label)) and not dates.month_in([each.label.casefold()], self._locale)
        ]
        ordered = sorted(above, key=lambda each: each.bounds.left)
        if len(ordered) not in (2, 4):  # with four, the outer ones turn the year
            raise Unsure("The calendar's buttons for the next and the previous month cannot be told.")
        middle = len(ordered) // 2
        return ordered[middle] if day > max(self._named) else ordered[middle - 1]

    def _day_named_by(self, element: Element) -> date | None:
        days = {day for name in element.names for day in dates.readings_of(name, self._locale).values()}
        return days.pop() if len(days) == 1 and element.role != "field" else None

    def _numbered(self) -> dict[date, Element]:
        """The run of 1, 2, 3 and so on. The days of the months before and after lie outside it."""
        numbered = [each for each in self._elements if each.names[:1] and each.names[0].isdecimal()]
        start = next((a for a, b in pairwise(numbered) if (a.names[0], b.names[0]) == ("1", "2")), None)
        if start is None:
            return {}
        words = [each.value or each.label for each in reversed(self._elements) if each.index < start.index][:30]
        titles = [*words, *(f"{first} {second}" for second, first in pairwise(words))]
        month = next(filter(None, (dates.month_and_year(title, self._locale) for title in titles)), None)
        days = {}
        for number, element in enumerate(numbered[numbered.index(start) :], 1):
            if month is None or int(element.names[0]) != number:
                break
            try:
                days[date(*month, number)] = element
            except ValueError:
                return {}
        return days if len(days) >= SHORTEST_MONTH else {}
