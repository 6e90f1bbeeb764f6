def fetch():
    for _ in range(6_000_000):
        pass


def parse():
    for _ in range(3_000_000):
        pass


def save():
    for _ in range(1_000_000):
        pass


def main():
    for batch in range(12):
        fetch()
        parse()
        save()
        print("batch", batch)


main()
