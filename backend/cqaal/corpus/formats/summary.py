"""What was repaired or left out on the way in or out."""

from collections import Counter


class Summary:
    def __init__(self) -> None:
        self.counts = Counter[str]()

    def warnings(self) -> list[str]:
        return [f"{rule}: {count}" for rule, count in self.counts.items()]
