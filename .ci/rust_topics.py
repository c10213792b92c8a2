"""Fails unless the pages that `cargo doc` wrote show the large types' methods by topic.

Each `impl` block has a title of its own, `Topic` or `Topic: part`. A topic's blocks are together,
with the plain title first, and the index in the type's docs lists the topics in the page's order.
"""

import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from bs4 import BeautifulSoup

PAGES = ["struct.Array.html", "struct.Device.html", "random/struct.Generator.html"]


def faults(page: BeautifulSoup, has_index: bool) -> Iterator[str]:
    titles = []
    for block in page.select("#implementations-list > details"):
        heading = block.select_one(":scope > summary h4[id], :scope > .docblock h4[id]")
        if heading is None:
            method = block.select(".impl-items .code-header a")[0].get_text()
            yield f"the block with `{method}` has no title; start its docs with `# Topic: part`"
        else:
            titles.append((heading.get_text().removeprefix("§"), f"#{heading['id']}"))
    if not titles:
        yield "no block with a title was found"
    names = [name for name, _ in titles]
    yield from (f"'{name}' titles two blocks" for name in set(names) if names.count(name) > 1)

    firsts = [next(run) for _, run in groupby(titles, lambda title: title[0].partition(":")[0])]
    for name, _ in firsts:
        if ":" in name:
            yield f"'{name}' does not follow its topic's other blocks; move its `mod` line"
    links = page.select(".top-doc td:first-child a")
    if has_index and [(link.get_text(), link["href"]) for link in links] != firsts:
        yield f"the index does not link to these topics, in this order: {firsts}"


def all_faults(crate: Path) -> Iterator[str]:
    for name in PAGES:
        page = BeautifulSoup((crate / name).read_text("utf-8"), "html.parser")
        yield from (f"{name}: {fault}" for fault in faults(page, has_index=name == PAGES[0]))


if __name__ == "__main__":
    sys.exit("\n".join(all_faults(Path(sys.argv[1]))) or None)
