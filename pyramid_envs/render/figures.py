"""Numbers as people read them. Each is rounded here, once, for the terminal and the page alike."""


def percent(share: float) -> str:
    """To one decimal place, but a small share keeps two digits."""
    return f"{share:.1%}" if share >= 0.001 else f"{100 * share:z.2g}%"


def signed(value: float) -> str:
    return f"{value:+z.2f}"
