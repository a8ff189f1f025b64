"""A program written against a release keeps compiling and running."""

import re
from pathlib import Path

from conftest import ROOT, Command

RELEASED = Path(__file__).with_name("declarations.txt").read_text().splitlines()


def declarations():
    """The public types and functions, one a line, without comments."""
    text = Command("cc")("-E", "-P", ROOT / "include/cenn/cenn.h").stdout
    text = re.sub(r"__attribute__\(\(.*?\)\)\)", "", " ".join(text.split()))
    text = re.sub(r"static inline ([^{]*) \{.*?; \}", r"\1;", text)
    found = re.findall(r"(?:[^{};]|\{[^}]*\})*;", text)
    return [line.strip() for line in found if "cenn_" in line]


def is_kept(released, current):
    """Enums, and structs that start with their size, may grow at the end."""
    may_grow = re.match(r"typedef (enum|struct \w+ \{ size_t size;)", released)
    if not may_grow:
        return released in current
    body, name = released.rsplit(" }", 1)
    grown = re.compile(re.escape(body) + r"([, ].*)? \}" + re.escape(name))
    return any(grown.fullmatch(line) for line in current)


def test_released_declarations_stand():
    current = declarations()
    assert [line for line in RELEASED if not is_kept(line, current)] == []


def test_new_declarations_are_listed():
    assert [line for line in declarations() if line not in RELEASED] == []


def test_only_growth_at_the_end_counts_as_kept():
    struct = "typedef struct s { size_t size; int a; } s;"
    assert is_kept(struct, [struct.replace("a;", "a; int b;")])
    assert not is_kept(struct, [struct.replace("int a;", "int b; int a;")])
    fixed = struct.replace("size_t size; ", "")
    assert not is_kept(fixed, [fixed.replace("a;", "a; int b;")])
