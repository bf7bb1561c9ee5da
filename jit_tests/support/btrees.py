"""What the btree tests share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import EAGER, start_server
from pgsandbox import Server, Session, Settings

READ: Settings = {**EAGER, "deformjit.btree": "read"}
WRITE: Settings = {**EAGER, "deformjit.btree": "write"}
# Every search of a page is checked against the server's _bt_compare.
VERIFY: Settings = {**WRITE, "deformjit.btree_verify": "on"}

# How many times longer than usual to run: lit's --param stress.
STRESS = int(os.environ.get("DEFORMJIT_STRESS", "1"))

_INDEX_PLANS: Settings = {
    f"enable_{node}": "off"
    for node in ("seqscan", "bitmapscan", "hashjoin", "mergejoin", "memoize")
}


@contextmanager
def start_btree_server(settings: Settings | None = None, **options: Any) -> Iterator[Server]:
    """A server that plans index scans and nested loops, with amcheck and pageinspect."""
    with start_server({**_INDEX_PLANS, **(settings or {})}, **options) as server:
        if not options.get("primary"):
            with server.connect() as db:
                db.run("CREATE EXTENSION amcheck; CREATE EXTENSION pageinspect")
        yield server


def check_indexes(db: Session) -> None:
    """Runs amcheck's most thorough check on each index in schema public."""
    call = "bt_index_parent_check(oid, heapallindexed => true, rootdescend => true)"
    if db.value("SELECT pg_is_in_recovery()") == "t":
        call = "bt_index_check(oid, heapallindexed => true)"
    indexes = "pg_class WHERE relkind = 'i' AND relnamespace = 'public'::regnamespace"
    assert db.run(f"SELECT {call} FROM {indexes}").rows


def page_images(db: Session, index: str) -> list[str | None]:
    """A hash of each of an index's pages, without its LSN and checksum."""
    rows = db.run(f"""
        SELECT md5(substr(get_raw_page('{index}', n::int), 11))
        FROM generate_series(0, pg_relation_size('{index}') / 8192 - 1) n""").rows
    return [image for (image,) in rows]
