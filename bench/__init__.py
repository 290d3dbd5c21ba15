"""Benchmarks of pgokit beside its peers. Every module here that defines `rows` is a subject."""
