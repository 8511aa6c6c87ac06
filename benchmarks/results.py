"""One line for each figure, beside its peer from the same run."""


def show(work: str, own: str, peer: str = "") -> None:
    print(f"{work}: {own}" + (f" | {peer}" if peer else ""), flush=True)


def at_least(ratio: float, target: float) -> str:
    return f"{ratio:,.2f}x, target {target:,g}x or more: {'met' if ratio >= target else 'MISSED'}"


def at_most(ratio: float, target: float) -> str:
    return f"{ratio:,.2f}x, target {target:,g}x or less: {'met' if ratio <= target else 'MISSED'}"


def memory(megabytes: float) -> str:
    return f"{megabytes:.0f} MB{'' if megabytes < 500 else ', target under 500: MISSED'}"


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.{2 if seconds < 0.01 else 0}f} ms"
