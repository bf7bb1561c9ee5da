# Sorts by encoded keys leave every row, and so every tie, where the interpreter does.
# RUN: %python %s

from harness import EAGER, check, start_server
from plans import expect_reason

ROWS = 6000
# Each has ties, NULLs and its type's edges. `r` is random, and `n` is `r` in 0 to 999.
KEYS = {
    "few": "nullif(n % 4, 3)::int2",
    "pairs": "r % 3000 - 1500",
    "rare_ties": "r % 900000",
    "widest": """CASE n WHEN 1 THEN NULL WHEN 2 THEN -2^63 WHEN 3 THEN 2^63 - 1024
                 ELSE r % 2000 END::int8""",
    "flag": "nullif(n % 3, 2)::bool",
    "byte": """(n % 250 - 125)::"char\"""",
    "object": "(r % 500 * 8500000::int8)::oid",
    "instant": "CASE WHEN n < 3 THEN '-infinity' ELSE date '1999-12-01' + n * interval '3h' END",
    "double": """CASE WHEN n < 70 THEN ('{NaN,-NaN,0,-0,inf,-inf,NULL}'::float8[])[n % 7 + 1]
                 ELSE (n - 500) / 7.0 END""",
    "single": """CASE WHEN n < 70 THEN ('{NaN,1e-45,0,-0,inf,-inf,NULL}'::float4[])[n % 7 + 1]
                 ELSE (n - 500) / 7.0 END::float4""",
    "decimal": """CASE WHEN n < 130 THEN ('{NaN,inf,-inf,0,0.00,NULL,1e-300,2e-300,-1e-300,1e300,
                    2e300,-1e300,1e249}'::numeric[])[n % 13 + 1]
                  WHEN n < 300 THEN 1 + n % 9 * 1e-25 ELSE round((n - 600) / 4.0, 2 + r % 2) END""",
    "words": """CASE WHEN n > 5 THEN left(md5(n::text), n % 20) || left('é', n % 2) END
                COLLATE "C\"""",
    "late_nulls": """CASE WHEN id < 3000 OR n > 9 THEN md5(n::text) END COLLATE "C\"""",
    "prefixed": """(repeat('prefix ', 5) || r % 2500) COLLATE "C\"""",
    "nested": """repeat('x', n / 4) COLLATE "C\"""",
    "padded": """(n % 50 || repeat(' ', r % 3) || left(E'\\t', r % 2))::bpchar COLLATE "C\"""",
    "id128": "(repeat('0', 14) || left(md5(n::text), 18))::uuid",
    "mood": "(enum_range(NULL::mood))[n % 4 + 1]",
    "span": "n % 30 * CASE r % 2 WHEN 0 THEN interval '1 day' ELSE interval '24 hours' END",
    "folded": """(chr(65 + n % 20 + r % 2 * 32) || n % 3) COLLATE folded""",
}
ORDERS = ("", " DESC", " NULLS FIRST", " DESC NULLS LAST")


def rows_of(order, columns="id"):
    return f"SELECT md5(array_agg(s)::text) FROM (SELECT {columns} FROM t ORDER BY {order}) s"


with start_server() as server:
    db = server.connect()
    columns = ", ".join(f"{value} AS {name}" for name, value in KEYS.items())
    db.run(
        "CREATE TYPE mood AS ENUM ('sad', 'glad'); ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'"
    )
    ignoring_case = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
    if db.attempt(f"CREATE COLLATION folded ({ignoring_case})").error:
        db.run('CREATE COLLATION folded FROM "C"')
    db.run(f"""
        CREATE TABLE t AS SELECT id, {columns},
            CASE WHEN n = 7 THEN repeat('ab', 3000) ELSE n::text END COLLATE "C" AS toasted,
            CASE id WHEN 5000 THEN repeat('ab', 3000) ELSE md5(n::text) END COLLATE "C" AS late,
            int4send(r) AS blob, ARRAY[n] AS list
        FROM (SELECT id, r, r / 7 % 1000 AS n
              FROM generate_series(1, {ROWS}) id, abs(hashint4(id)) r) s;
        ANALYZE t""")
    # Kernels only feed the sort, and one for each of these would take long to compile.
    db.run("SET deformjit.scan = off; SET deformjit.aggregate = off")
    WITHOUT_KERNELS = {"jit": "on", "deformjit.compile_rows": 2**31 - 1}

    def check_sorted(order, columns="id", work_mem="4MB"):
        with db.rolled_back({"work_mem": work_mem}):
            checked = check(db, rows_of(order, columns), "sorter", settings=WITHOUT_KERNELS)
        # A last run may be too short for a dictionary.
        assert checked.stats["sorter"]["rows"] > ROWS * 0.9, (order, checked.stats["sorter"])

    names = list(KEYS)
    for number, name in enumerate(names):
        for order in ORDERS:
            check_sorted(name + order)
        order, other = ORDERS[number % 4], names[number * 7 % len(names)]
        check_sorted(name + order, name)
        check_sorted(f"few, {name}{order}")
        check_sorted(f"pairs DESC, {name}{order}")
        check_sorted(f"{name}{order}, {other}", f"{name}, {other}")
        check_sorted(f"{name}, {other}{order}, id DESC")
        # Each run has its ties, and so has their merge.
        check_sorted(f"{name}{order}, few", work_mem="64kB")
        check_sorted(f"flag, {name}{ORDERS[(number + 1) % 4]}, widest DESC", work_mem="64kB")
    check_sorted(", ".join(names[::-1]))
    # More keys than a merge has words for.
    check_sorted(", ".join(f"few + {n}" for n in range(22)) + ", words", work_mem="64kB")
    for order in ("id", "id / 3", "id / 3 DESC", "id % 5000", "abs(id - 3000)", "id * 0"):
        check_sorted(order)
    for later in ("toasted", "late", "blob"):
        for work_mem in ("4MB", "64kB"):
            check_sorted(f"few, {later}", work_mem=work_mem)

    for order, reason in (
        ("toasted", "toasted"),
        ("late", "toasted"),
        ("blob", "no encoding"),
        ("few, list", "a type that may hold one"),
    ):
        for work_mem in ("4MB", "64kB"):
            with db.rolled_back({"work_mem": work_mem}):
                spills = work_mem == "64kB" and reason == "toasted"
                absent = ["aggregate"] if spills else ["sort", "sorter"]
                check(db, rows_of(order), absent=absent, settings=WITHOUT_KERNELS)
                expect_reason(db, rows_of(order), "sort", reason)

    # The thresholds of the server's quicksort.
    sizes = """SELECT (SELECT array_agg(id) FROM (SELECT id FROM t WHERE id BETWEEN n * 9 AND n * 10
                       ORDER BY pairs % (2 + n * n / 9 % 61)) s) FROM generate_series(0, 300) n"""
    check(db, sizes, "sorter", settings=EAGER)
