# A row is not handed back once a built-in function has raised a notice for it.
# RUN: %python %s

from harness import check, start_server

with start_server({"default_text_search_config": "english"}) as server:
    db = server.connect()
    db.run("""
        CREATE FUNCTION noisy(int) RETURNS bool LANGUAGE plpgsql
            AS $$BEGIN RAISE NOTICE 'checked'; RETURN true; END$$;
        CREATE DOMAIN checked AS int CHECK (noisy(VALUE));
        CREATE TYPE holder AS (i checked);
        CREATE TABLE t AS
            SELECT 'the' AS word, repeat('a', 70) AS long, '{"i": 1}'::jsonb AS j,
                'NaN'::numeric AS n
            FROM generate_series(1, 3)
    """)
    calls = [
        "word @@ word",
        "plainto_tsquery(word)",
        "to_regtype(long)",
        "jsonb_populate_record(NULL::holder, j)",
    ]
    if db.value("SELECT to_regproc('pg_input_is_valid')"):
        calls.append("pg_input_is_valid(j ->> 'i', 'checked')")
    for call in calls:
        checked = check(db, f"SELECT {call}, n + n FROM t", "project")
        assert len(checked.result.notices) == 3
