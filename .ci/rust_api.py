"""Prints the public Rust API, one line an item, from the pages that `cargo doc` wrote.

Those pages show what users see: re-exports in place, and nothing that is hidden.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, Tag

# Other crates' types, whose own items are not ours to list.
FOREIGN = ["Complex", "bf16", "f16"]
# The other automatic traits are unstable, and vary with the compiler.
AUTO_TRAITS = re.compile(r" (Send|Sync|Unpin|UnwindSafe|RefUnwindSafe) for ")


def code(tag: Tag) -> str:
    """The tag's text on one line, however rustdoc wrapped it."""
    for button in tag.select("summary.hideme"):
        button.decompose()
    spaced = re.sub(r"(?<!_)where", " where", tag.get_text())
    text = " ".join(spaced.replace("ⓘ", "").replace("]pub", "] pub").split())
    return re.sub(r"(?<=\() |, (?=\))|,$", "", text)


def members(page: BeautifulSoup) -> Iterator[str]:
    yield from map(code, page.select("#implementations-list section:not(.impl) > .code-header"))
    traits = map(code, page.select("#trait-implementations-list section.impl > .code-header"))
    yield from (line for line in traits if "StructuralPartialEq" not in line)
    yield from map(code, page.select("#foreign-impls ~ * section.impl > .code-header"))
    automatic = map(code, page.select("#synthetic-implementations-list .code-header"))
    if names := [found[1] for line in automatic if (found := AUTO_TRAITS.search(line))]:
        yield "auto " + " + ".join(sorted(names))


def listing(crate: Path) -> Iterator[str]:
    def read(name: str) -> BeautifulSoup:
        return BeautifulSoup((crate / name).read_text("utf-8"), "html.parser")

    for link in sorted(read("all.html").select("ul.all-items a"), key=Tag.get_text):
        page, path = read(str(link["href"])), link.get_text()
        yield f"gpuarray::{path}: {code(page.select('pre.item-decl')[0])}"
        if path not in FOREIGN:
            yield from (f"    {member}" for member in sorted(set(members(page))))


if __name__ == "__main__":
    print(*listing(Path(sys.argv[1])), sep="\n")
