"""The option that `flame` and `profile` share."""

import click

own_option = click.option(
    "--own",
    multiple=True,
    metavar="NAME",
    help="A folder, file or package of your own, if the guess is wrong. May be repeated.",
)
