from sys import argv  # Usage: wordcount.py INPUT [--cluster]

from jobtracker import Pairs, Values, run


def words(line: str) -> Pairs[str, int]:
    yield from ((word, 1) for word in line.split())


def total(word: str, counts: Values[int]) -> Pairs[str, int]:
    yield word, sum(counts)


if __name__ == "__main__":
    print(*run(words, total, input=argv[1], cluster="--cluster" in argv).lines(), sep="\n")
