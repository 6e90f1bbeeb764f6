"""Plans written for the tests."""

import json

SLOW = """\
Limit  (cost=9.00..9000.10 rows=20 width=48) (actual time=2431.100..2431.200 rows=20 loops=1)
  Buffers: shared hit=610000 read=2400, temp read=1500 written=1560
  ->  Sort  (cost=9.00..9000.00 rows=1200 width=48) (actual time=2431.000..2431.100 rows=20 loops=1)
        Sort Key: (COALESCE(l.due, now())) DESC, m.name
        Sort Method: external merge  Disk: 12480kB
        Buffers: shared hit=610000 read=2400, temp read=1500 written=1560
        ->  Nested Loop  (cost=0.29..8000.00 rows=1200 width=48) (actual time=9.000..2131.000 rows=1200 loops=1)
              Buffers: shared hit=610000 read=2400
              ->  Index Scan using members_pkey on members m  (cost=0.29..9.00 rows=1 width=20) (actual time=0.020..1.000 rows=120 loops=1)
                    Index Cond: (id < 121)
                    Buffers: shared hit=6
              ->  Seq Scan on loans l  (cost=0.00..7000.00 rows=10 width=32) (actual time=2.000..17.500 rows=10 loops=120)
                    Filter: ((member_id = m.id) AND (state = ANY ('{open,"late, [b]"}'::text[])))
                    Rows Removed by Filter: 499990
                    Buffers: shared hit=609994 read=2400
Planning Time: 0.210 ms
Execution Time: 2431.500 ms
"""  # noqa: E501
FAST = """\
Nested Loop  (cost=0.71..90.00 rows=1200 width=48) (actual time=0.050..2.900 rows=1200 loops=1)
  ->  Index Scan using members_pkey on members m  (cost=0.29..9.00 rows=120 width=20) (actual time=0.020..0.100 rows=120 loops=1)
  ->  Index Scan using loans_member on loans l  (cost=0.42..8.00 rows=10 width=32) (actual time=0.010..0.020 rows=10 loops=120)
Planning Time: 0.300 ms
Execution Time: 3.000 ms
"""  # noqa: E501


def node(kind, ms, *children, loops=1, **fields):
    """A node as JSON has it; `CTE_Name=` stands for "CTE Name"."""
    named = {key.replace("_", " "): value for key, value in fields.items()}
    figures = {"Actual Total Time": ms, "Actual Rows": 1, "Actual Loops": loops}
    return {"Node Type": kind, **figures, **named, "Plans": list(children)}


def as_json(root):
    return json.dumps([{"Plan": root, "Execution Time": root["Actual Total Time"]}], indent=2)


def partitions(count):
    """An Append over so many scans, in text format."""
    figures = "  (cost=0.00..1.00 rows=1 width=4) (actual time=0.010..{} rows=1 loops=1)\n"
    scans = (
        f"  ->  Seq Scan on part_{n}{figures.format('1.000')}        Filter: (a = {n})\n"
        for n in range(count)
    )
    return f"Append{figures.format(count)}{''.join(scans)}Execution Time: {count} ms\n"
