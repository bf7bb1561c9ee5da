# No name or literal of a query reaches a description, the cache or a command line.
# RUN: %python %s

from harness import EAGER, check, start_server
from processes import Compiler, images

NAME = '"needle) (kernel; $(x) `y` ../\n\'z"'
TEXT = "'needle\")) ; $(x) \\ \n'"

with start_server() as server:
    db = server.connect()
    db.run(f"""
        CREATE TABLE {NAME} ({NAME} text, n int8);
        INSERT INTO {NAME} VALUES ({TEXT}, 1), ('other', 2), ({TEXT}, 3);
        ALTER TABLE {NAME} ADD later text DEFAULT {TEXT}""")
    record = server.directory / "record"
    compiler = Compiler(server, f'{{ echo "$@"; cat "${{1#--job=}}.request"; }} >> {record}')
    settings = {**EAGER, **compiler.settings}

    where = f"WHERE {NAME} = {TEXT} AND later LIKE '%needle%' AND n <> 7234316346693023086"
    assert check(db, f"SELECT * FROM {NAME} {where}", "scan", settings=settings).result.rows
    sums = f"SELECT {NAME}, sum(n * 72343163.46) FROM {NAME} {where} GROUP BY 1"
    check(db, sums, "aggregate", settings=settings)
    check(db, f"SELECT nullif({NAME}, {TEXT}) AS {NAME} FROM {NAME}", "project", settings=settings)

    assert "(kernel pipeline)" in record.read_text()
    for path in (record, *images(server)):
        contents = path.read_bytes()
        for trace in (b"needle", b"72343163", (7234316346693023086).to_bytes(8, "little")):
            assert trace not in contents, (path, trace)
