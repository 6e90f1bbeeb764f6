"""A log shipper: two workers do everything, while the first two threads only wait."""

import threading

BLOCK = bytes(range(256)) * 40


class Shipper:
    def scan_lines(self, block):
        state = 0
        for byte in block[:8_450]:
            state = (state * 33 + byte) % 1_000_003
        return state

    def mask_addresses(self, block):
        state = 0
        for byte in block:
            state = (state * 35 + byte) % 1_000_003
        return state

    def pack_frames(self, block):
        state = 0
        for byte in block[:6_950]:
            state = (state * 37 + byte) % 1_000_003
        return state

    def count_levels(self, block):
        state = 0
        for byte in block[:3_100]:
            state = (state * 39 + byte) % 1_000_003
        return state

    def stamp_batch(self, block):
        state = 0
        for byte in block[:3_100]:
            state = (state * 41 + byte) % 1_000_003
        return state


def serve(shipper):
    while True:
        shipper.scan_lines(BLOCK)
        shipper.mask_addresses(BLOCK)
        shipper.count_levels(BLOCK)
        shipper.pack_frames(BLOCK)
        shipper.stamp_batch(BLOCK)


def main():
    closing = threading.Event()
    threading.Thread(target=closing.wait, name="watchdog", daemon=True).start()
    for _ in range(2):
        threading.Thread(target=serve, args=[Shipper()], daemon=True).start()
    closing.wait(600)


if __name__ == "__main__":
    main()
