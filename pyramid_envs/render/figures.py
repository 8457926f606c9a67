"""Numbers as people read them. Each is rounded here, once, for the terminal and the page alike."""


def percent(share: float) -> str:
    """To one decimal place, but what is only nearly impossible or certain does not pass for it."""
    rounded = round(share, 3)
    if rounded == 0:
        return "<0.1%" if share > 0 else "0%"
    return ">99.9%" if rounded == 1 and share < 1 else f"{rounded:.1%}"


def signed(value: float) -> str:
    return f"{value:+z.2f}"
