"""mutants.py runs only before a release, so this notices sooner when a kernel's text changes."""

from faults import FAULTS
from mutants import mutated_files


def test_every_fault_can_be_planted():
    texts = mutated_files()
    for number, fault in enumerate(FAULTS):
        assert f"MUTANT({number})" in texts[fault.file]
