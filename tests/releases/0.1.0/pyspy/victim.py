"""The nightly billing run: turns each meter's readings into a signed invoice.

Usage: python3 victim.py [NUMBER_OF_METERS]
"""

import hashlib
import itertools
import random
import sys
from functools import cache

METERS = 1_000_000
READINGS = 8_760
REGIONS = 7
FREE_HOURS = 2_750
WARM_UP = 1_550


def fetch_readings(archive: list[int], meter: int) -> list[int]:
    start = meter * 131 % READINGS
    return archive[start : start + READINGS]


def reconcile_regions(meter: int) -> int:
    """Find the cheapest route between every pair of regions, through every other."""
    cost = [[(meter + a * b) % 17 + 1 for b in range(REGIONS)] for a in range(REGIONS)]
    for _ in range(REGIONS + 3):
        for via in range(REGIONS):
            for source in range(REGIONS):
                for sink in range(REGIONS):
                    detour = cost[source][via] + cost[via][sink]
                    if detour < cost[source][sink]:
                        cost[source][sink] = detour
    return cost[0][-1]


def tally_usage(readings: list[int]) -> int:
    total = 0
    for reading in readings[FREE_HOURS:]:
        total = (total * 2 + reading * 19 + 4) % 1_000_003
    return total


def search_discounts(amount: int) -> int:
    """Try every order in which the discounts could be applied."""
    best = amount
    for order in itertools.permutations((3, 5, 8, 10, 12)):
        left = amount
        for percent in order:
            left -= left * percent // 100
        best = min(best, left)
    return best


def smooth_spikes(readings: list[int]) -> int:
    level = 0
    for reading in readings[WARM_UP:]:
        level = (level * 7 + reading * 3 + 5) % 1_000_003
    return level


@cache
def count_payment_plans(amount: int, months: int) -> int:
    """The ways to split an amount over some months."""
    if months == 1:
        return 1
    return sum(count_payment_plans(amount - paid, months - 1) for paid in range(amount + 1))


def verify_checksum(readings: list[int]) -> int:
    check = 1
    for reading in readings:
        check = (check * 31 + reading * 5 + 1) % 1_000_003
    return check


def sign_invoice(invoice: dict[str, int]) -> str:
    signature = repr(invoice).encode()
    for _ in range(60):
        signature = hashlib.sha512(signature).digest()
    return signature.hex()


def bill_meter(archive: list[int], meter: int) -> str:
    readings = fetch_readings(archive, meter)
    amount = tally_usage(readings) + reconcile_regions(meter)
    invoice = {
        "meter": meter,
        "check": verify_checksum(readings),
        "level": smooth_spikes(readings),
        "due": search_discounts(amount),
        "plans": count_payment_plans(amount % 60, 12),
    }
    return sign_invoice(invoice)


def main() -> None:
    meters = int(sys.argv[1]) if sys.argv[1:] else METERS
    archive = random.Random(7).choices(range(300, 4_000), k=2 * READINGS)
    for meter in range(1, meters + 1):
        signature = bill_meter(archive, meter)
        if meter % 5_000 == 0:
            print(f"{meter:,} of {meters:,} meters billed, last {signature[:12]}", flush=True)


if __name__ == "__main__":
    main()
