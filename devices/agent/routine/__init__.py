"""Running a routine: its calls become ordinary actions, which the guard judges like any planner's."""
