"""Month-end: the tax worksheet, the roll-forwards, the summary journal, and closing a month."""
