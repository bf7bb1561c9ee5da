# Kernels step over PostGIS's values, group by them and call its functions.
# REQUIRES: extension-postgis
# RUN: %python %s

from harness import check, compare, start_server
from plans import expect_plan, only

with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE EXTENSION postgis;
        CREATE TABLE places AS
        SELECT i % 2 = 0 AS flag, ST_Point(i % 20, i % 7) AS point, i,
               ST_Buffer(ST_Point(i, 0), 1, 1 + (i % 50 = 0)::int * 300) AS area, i / 4.0 AS size
        FROM generate_series(1, 500) AS i;
        CREATE INDEX ON places USING gist (point); ANALYZE places""")

    check(db, "SELECT * FROM places WHERE i > 490", "scan")
    check(db, "SELECT flag, sum(size) FROM places GROUP BY flag", "aggregate")
    check(db, "SELECT ST_Area(area), ST_X(point), i FROM places", "project")
    check(db, "SELECT i FROM places WHERE ST_Intersects(area, ST_Point(50, 0)) OR flag", "qual")
    with db.rolled_back(only("indexscan")):
        query = "SELECT i FROM places WHERE ST_DWithin(point, ST_Point(3, 3), 2) AND flag"
        expect_plan(db, query, "Index Scan")
        check(db, query, "scan")
    grouped = compare(db, "SELECT point, sum(i) FROM places GROUP BY point")
    assert len(grouped.result.rows) == 140 and grouped.stats["aggregate"]["rows"]
