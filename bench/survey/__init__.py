"""Every command and format beside its peer, on tiny, held-out and tenfold inputs."""

from collections.abc import Iterator

from bench.survey.matrix import CASES, matrix
from bench.survey.trial import PROGRAMS


def appendix() -> Iterator[str]:
    return matrix(CASES, PROGRAMS)
