"""The jobs table."""


def upgrade() -> None:
    pass
