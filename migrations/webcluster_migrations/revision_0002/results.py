"""The topic tree, and edits to it."""


def upgrade() -> None:
    pass
