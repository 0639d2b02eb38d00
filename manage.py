#!/usr/bin/env python
from impasto.cli import main

if __name__ == "__main__":
    main()
