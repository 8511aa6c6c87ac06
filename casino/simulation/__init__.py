"""Simulated play, for the demo, for training, and for measuring the alerts.

`plans`, `shoe`, `patrons` and `faults` say what is simulated. Two programs then play it:

- The simulator records every action in the database, through the same services as real play. Start at `floor`, which
  uses `custody`, with `dealing` and `seating` for a keyed table, and `rated_dealing`, `rated_patrons` and
  `other_games` for a rated one. `supervision` rates the patrons. `demo` keeps such a floor going in real time.
- The trials keep no books, so they can put months of play through the alerts' detectors. Start at `trials`, which
  uses `memory_floor`.

The figures in the README and in docs/alert-method.md come from fixed seeds. Adding, removing or reordering a random
draw changes them, and they must then be measured again.
"""
