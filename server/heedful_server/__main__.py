"""`python -m heedful_server`."""

from heedful_server.cli import main

main()
