"""The advice as the JSON of `advise --json`."""

from dataclasses import asdict
from typing import Any

from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Advice, Candidate, QueryAdvice, Review
from recipes.postgres.advisor.migrations import Style
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.model import Node
from recipes.postgres.sql.workload import Query


def as_json(advice: Advice, style: Style = report.SQL) -> dict[str, Any]:
    review, saving, traffic = advice.review or Review(), advice.saving, advice.traffic
    return {
        "estimated": advice.estimated,
        "headline": report.headline(advice),
        "indexes": [_index(index) for index in advice.indexes],
        "queries": [_query(query) for query in advice.queries],
        "rejected": [_index(index) for index in advice.rejected],
        "drop": [asdict(each) for each in review.drop],
        "unindexed_foreign_keys": [
            {
                "name": key.name,
                "table": key.table,
                "columns": key.columns,
                "references": key.references,
                "ddl": key.ddl,
            }
            for key in review.foreign_keys
        ],
        "statistics_age_s": _rounded(review.statistics_age_s, 0),
        "speedup": _rounded(advice.speedup),
        "total_ms": _rounded(saving.total_ms) if saving else None,
        "saved_ms": _rounded(saving.saved_ms) if saving else None,
        "recorded": {"queries": traffic.queries, "total_ms": _rounded(traffic.total_ms)}
        if traffic
        else None,
        "size_bytes": advice.size_bytes,
        "budget_bytes": advice.budget_bytes,
        "migration": report.migration(advice, style=style),
        "warnings": advice.warnings,
        "copy": asdict(advice.copy) if advice.copy else None,
        "seconds": round(advice.seconds, 1),
    }


def trial_as_json(trial: Trial) -> dict[str, Any]:
    return {
        "ddl": trial.ddl,
        "query": trial.query,
        "verdict": trial.diagnosis.verdict,
        "cause": trial.diagnosis.cause,
        "text": trial.diagnosis.full_text,
        "used": trial.used,
        "before_ms": _rounded(trial.before_ms),
        "after_ms": _rounded(trial.after_ms),
        "size_bytes": trial.size_bytes,
    }


def _index(index: Candidate) -> dict[str, Any]:
    cost = index.write_cost
    return {
        "ddl": index.ddl,
        "partition_ddl": [each.ddl for each in index.partition_indexes],
        "size_bytes": index.size_bytes,
        "helps": index.helps,
        "name": index.name,
        "analyze": index.analyze or None,
        "note": " ".join(filter(None, (index.verdict, index.caution))),
        "reverse_ddl": index.reverse_ddl,
        "write_cost_percent": _rounded(cost.percent, 1) if cost else None,
        "write_cost": {
            "insert_percent": _rounded(cost.insert_percent, 1),
            "update_percent": _rounded(cost.update_percent, 1),
            "loses_hot": cost.loses_hot,
            "workload_ms": _rounded(cost.workload_ms),
        }
        if cost
        else None,
    }


def _query(query: QueryAdvice) -> dict[str, Any]:
    source = query.source or Query(query.id, query.title, query.sql)
    return {
        "id": query.id,
        "before_ms": _rounded(query.before_ms),
        "after_ms": _rounded(query.after_ms),
        "title": query.title,
        "sql": query.sql,
        "queryid": source.queryid,
        "calls": source.calls,
        "total_ms": _rounded(query.total_ms),
        "basis": query.basis,
        "timed_out": query.timed_out,
        "before_cost": query.before_cost,
        "after_cost": query.after_cost,
        "parameters": query.parameters,
        "values": source.values,
        "values_from": source.values_from,
        "other_values": {each.label: each.values for each in source.variants},
        "fault": _node(query.fault, query.fault_ms) if query.fault else None,
        "indexes": [index.name for index in query.indexes],
        "note": query.note,
    }


def _node(node: Node, ms: float | None) -> dict[str, Any]:
    return {
        "node_type": node.node_type,
        "relation": node.relation,
        "exclusive_ms": _rounded(ms),
    }


def _rounded(figure: float | None, digits: int = 3) -> float | None:
    return None if figure is None else round(figure, digits)
