from tests.casino.ops.conftest import embedded

__all__ = ["embedded"]
