from casino.core.errors import AgainstRules


class BaccaratError(AgainstRules, ValueError):
    """Something the game does not allow. `code` is stable, and the message gives the rule."""
