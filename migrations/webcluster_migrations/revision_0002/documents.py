"""Documents, pages and their texts."""


def upgrade() -> None:
    pass
