#!/usr/bin/env python
from casino.cli import main

if __name__ == "__main__":
    main()
