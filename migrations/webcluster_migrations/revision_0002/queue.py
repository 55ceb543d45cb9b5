"""Steps, deliveries and hosts."""


def upgrade() -> None:
    pass
