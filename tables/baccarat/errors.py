"""The one exception that the game's rules raise."""

from casino.core.errors import AgainstRules


class BaccaratError(AgainstRules, ValueError):
    """A refusal of something that the game does not allow. `code` is stable, and the message gives the rule."""
